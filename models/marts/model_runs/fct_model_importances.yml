models:
  - name: fct_model_importances
    description: >
      One row per run, model, feature set, method, class and feature.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_importances_is_sound
          arguments:
            grain: [run_id, model, feature_set, method, class_name, feature]
            nullable: [class_name]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: model, data_type: varchar, description: "The kind of model, or the baseline."}
      - {name: feature_set, data_type: varchar, description: "The features or signals that it was given."}
      - name: method
        data_type: varchar
        description: >
          gini or input_times_gradient (shares that sum to 1), coefficient (per SD of the feature) or
          permutation (loss of score).
      - name: class_name
        data_type: varchar
        description: "The class that a positive coefficient favours; NULL otherwise."
      - {name: feature, data_type: varchar, description: "The feature or channel."}
      - {name: importance, data_type: double, description: "The mean over folds, in the method's unit."}
      - {name: sd, data_type: double, description: "The importance's standard deviation over folds."}
