models:
  - name: dim_metrics
    description: >
      One row per feature and OPI: the metric catalogue.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_metrics_is_sound
          arguments: {grain: [kind, name]}
    columns:
      - {name: kind, data_type: varchar, description: "feature or opi."}
      - {name: name, data_type: varchar, description: "Its column in fct_kinematic_features, or its opi in fct_opis."}
      - {name: label, data_type: varchar, description: "Its name in plain words."}
      - {name: unit, data_type: varchar, description: "Its unit; NULL for none."}
      - {name: category, data_type: varchar, description: "Its family of metrics."}
      - name: better
        data_type: varchar
        description: lower or higher, where one direction is accepted as more skilled; else NULL.
      - {name: definition, data_type: varchar, description: "How it is computed, under the default settings."}
      - {name: source, data_type: varchar, description: "Where it was published."}
      - {name: hand, data_type: varchar, description: "left or right for a metric of one hand; else NULL."}
      - name: rate_dependent_in
        data_type: varchar[]
        description: "The profiles in which it is comparable only among recordings with the same like_rate_hz."
