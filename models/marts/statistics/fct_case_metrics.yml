models:
  - name: fct_case_metrics
    description: >
      One row per case, step, profile and metric that has a value.
      A feature, or a measure of EEG or gaze, is the mean over the step's instances in which it is defined. An OPI is
      the expected value for the step as a whole, and a rating is the raters' mean.
    config:
      materialized: view
      contract: {enforced: true}
      meta: {publish_as_view: true}
    data_tests:
      - unique_and_finite:
          name: fct_case_metrics_is_sound
          arguments:
            grain: [case_id, step, profile, metric]
          # One metric stands for all, since reading the whole view would cost what it saves.
          config: {where: "step = 'whole_recording' and metric = 'duration_s'"}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: surgeon_id, data_type: varchar, description: "Who operated; NULL if unknown."}
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: expertise, data_type: varchar, description: "The case's level of expertise."}
      - name: is_reference
        data_type: boolean
        description: "Whether that level is in statistics.reference_groups, or a senior one where that is unset."
      - name: case_number
        data_type: bigint
        description: "Its place among the surgeon's cases of the procedure, from 1; NULL without a date or case_order."
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - name: profile
        data_type: varchar
        description: "The features' grid and filter; as_recorded for OPIs and own metrics; ratings, eeg or gaze."
      - {name: instances, data_type: bigint, description: "The step's instances that were measured (count), or NULL."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - {name: value, data_type: double, description: "The case's value (the metric's unit)."}
      - name: like_rate_hz
        data_type: double
        description: "Compare only values that share it; NULL where the metric does not depend on the rate (Hz)."
