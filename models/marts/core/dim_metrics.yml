models:
  - name: dim_metrics
    description: >
      One row per metric of any kind: the catalogue. Only duration_s has two, as a feature and as an OPI.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_metrics_is_sound
          arguments: {grain: [kind, name]}
    columns:
      - {name: kind, data_type: varchar, description: "feature, opi, rating, eeg, gaze, own, case_column or outcome."}
      - {name: name, data_type: varchar, description: "Its metric in fct_case_metrics."}
      - {name: label, data_type: varchar, description: "Its name in plain words."}
      - {name: unit, data_type: varchar, description: "Its unit; NULL for none."}
      - {name: category, data_type: varchar, description: "Its family of metrics."}
      - name: better
        data_type: varchar
        description: lower or higher, where one direction is accepted as more skilled; else NULL.
      - {name: definition, data_type: varchar, description: "How it is computed, under the study's settings."}
      - {name: source, data_type: varchar, description: "Where it was published, or the file that it comes from."}
      - {name: hand, data_type: varchar, description: "left or right for a metric of one hand; else NULL."}
      - name: rate_dependent_in
        data_type: varchar[]
        description: "The profiles in which it is comparable only among recordings with the same like_rate_hz."
      - name: other_hand
        data_type: varchar
        description: The same metric of the other hand or instrument, which stands for it in a left-hander; else NULL.
      - name: derived_from
        data_type: varchar
        description: >
          A rating's scale, or the column that the metric is, against which it is never tested and which it may never
          predict. An own metric has its own name here, in case a column shares it. NULL for the other kinds.
