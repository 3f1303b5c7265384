models:
  - name: fct_model_scores
    description: >
      One row per run, model, feature set, validation, level, class and metric.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_scores_is_sound
          arguments:
            grain: [run_id, model, feature_set, validation, level, class_name, metric]
            nullable: [class_name]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: model, data_type: varchar, description: "The kind of model, or the baseline."}
      - {name: feature_set, data_type: varchar, description: "The features or signals that it was given."}
      - name: validation
        data_type: varchar
        description: "How cases were split. Names that start with `casewise` put a surgeon on both sides."
      - {name: level, data_type: varchar, description: "What one prediction is about: case, segment or window."}
      - name: class_name
        data_type: varchar
        description: "The class that is set against the rest; NULL for all classes together, or for a rating."
      - {name: metric, data_type: varchar, description: "The score's name, such as auc or spearman."}
      - {name: value, data_type: double, description: "The score (no unit; an error is in the label's unit)."}
      - {name: sd, data_type: double, description: "The score's standard deviation over folds or repeats."}
      - {name: ci_low, data_type: double, description: "The lower end of the headline's 95% interval; else NULL."}
      - {name: ci_high, data_type: double, description: "The upper end of the headline's 95% interval; else NULL."}
      - name: p_value
        data_type: double
        description: "The p-value of a test that exchanges labels between surgeons; NULL if none was run."
      - name: is_headline
        data_type: boolean
        description: "Whether this is of the one model and validation that the run stands by."
