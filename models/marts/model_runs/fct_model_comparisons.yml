models:
  - name: fct_model_comparisons
    description: >
      One row per run, pair of models, validation, level, metric and test.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_comparisons_is_sound
          arguments:
            grain: [run_id, model, feature_set, validation, level, other_model, other_feature_set, metric, test]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: model, data_type: varchar, description: "The kind of model, or the baseline."}
      - {name: feature_set, data_type: varchar, description: "The features or signals that it was given."}
      - name: validation
        data_type: varchar
        description: "How cases were split. Names that start with `casewise` put a surgeon on both sides."
      - {name: level, data_type: varchar, description: "What one prediction is about: case, segment or window."}
      - {name: other_model, data_type: varchar, description: "The model that it is compared with."}
      - {name: other_feature_set, data_type: varchar, description: "That model's features or signals."}
      - {name: metric, data_type: varchar, description: "The score's name, such as auc or spearman."}
      - {name: test, data_type: varchar, description: "How the p-value was found, or `none`."}
      - {name: difference, data_type: double, description: "This model's score minus the other's (the score's unit)."}
      - {name: ci_low, data_type: double, description: "Only in runs of format 1, where it is too narrow."}
      - {name: ci_high, data_type: double, description: "Only in runs of format 1, where it is too narrow."}
      - name: p_value
        data_type: double
        description: "The test's two-sided p-value; NULL without a test."
      - {name: adjusted_p_value, data_type: double, description: "The p-value after Holm's correction."}
