models:
  - name: fct_model_predictions
    description: >
      One row per run, model, feature set, validation, fold and held-out case, segment or window. A deleted case has
      none. A skill run has none from held-out surgeons where they would contradict its headline.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_predictions_is_sound
          arguments:
            grain: [run_id, model, feature_set, validation, level, repeat, fold, case_id, step, start_s, stop_s]
            nullable: [fold, step, start_s, stop_s]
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
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: surgeon_id, data_type: varchar, description: "The surgeon, as at training."}
      - {name: step, data_type: varchar, description: "The segment's step; NULL for a whole case."}
      - {name: start_s, data_type: double, description: "The start of the segment or window (s)."}
      - {name: stop_s, data_type: double, description: "The stop of the segment or window (s)."}
      - {name: actual_class, data_type: varchar, description: "The label at training."}
      - {name: predicted_class, data_type: varchar, description: "The most probable class."}
      - name: probabilities
        data_type: "double[]"
        description: "One probability per class, in the order of the run's `classes` (0 to 1)."
      - {name: actual_value, data_type: double, description: "The label at training (the label's unit)."}
      - {name: predicted_value, data_type: double, description: "The prediction (the label's unit)."}
      - name: positive_probability
        data_type: double
        description: "The probability of the run's positive class (0 to 1); NULL unless there are two."
