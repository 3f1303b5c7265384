models:
  - name: dim_feature_sets
    description: >
      One row per named set of features and metric in it.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_feature_sets_is_sound
          arguments:
            grain: [feature_set, metric]
    columns:
      - {name: feature_set, data_type: varchar, description: "The set's name, as `--features` takes it."}
      - {name: metric, data_type: varchar, description: "A kinematic feature or OPI."}
