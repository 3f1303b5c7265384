models:
  - name: int_input_issues
    description: One row per problem that shows without computing a metric. `opihouse check` reports these rows.
  - name: int_annotation_issues
    description: Steps that lie off the recording, annotators who disagree, and events that cannot be counted.
  - name: int_rating_issues
    description: Scores that are not used, and why, and rated steps that may be misspelt.
  - name: int_physiology_issues
    description: Problems with EEG and gaze files, and with their segments.
  - name: int_feature_issues
    description: Ratios of `study.yml` that have no value in any case.
  - name: int_metric_issues
    description: Values and names of the user's own metrics that are not used, and why.
  - name: int_statistics_issues
    description: Statistical settings that do not fit the study's data.
