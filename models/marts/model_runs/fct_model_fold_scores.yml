models:
  - name: fct_model_fold_scores
    description: >
      One row per run, model, feature set, validation, level, fold and metric.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_fold_scores_is_sound
          arguments:
            grain: [run_id, model, feature_set, validation, level, repeat, fold, metric]
            nullable: [fold]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: model, data_type: varchar, description: "The kind of model, or the baseline."}
      - {name: feature_set, data_type: varchar, description: "The features or signals that it was given."}
      - name: validation
        data_type: varchar
        description: "How cases were split. Names that start with `casewise` put a surgeon on both sides."
      - {name: level, data_type: varchar, description: "What one prediction is about: case, segment or window."}
      - {name: repeat, data_type: integer, description: "The repeat of the validation, from 0."}
      - {name: fold, data_type: integer, description: "The fold within the repeat, from 0."}
      - {name: metric, data_type: varchar, description: "The score's name, such as auc or spearman."}
      - {name: value, data_type: double, description: "The score (no unit; an error is in the label's unit)."}
      - {name: parameters, data_type: varchar, description: "The settings that tuning chose inside this fold, as JSON."}
