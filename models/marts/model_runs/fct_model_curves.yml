models:
  - name: fct_model_curves
    description: >
      One row per run, model, feature set, validation, level, curve, class and point.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_curves_is_sound
          arguments:
            grain: [run_id, model, feature_set, validation, level, curve, class_name, point]
            nullable: [class_name]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: model, data_type: varchar, description: "The kind of model, or the baseline."}
      - {name: feature_set, data_type: varchar, description: "The features or signals that it was given."}
      - name: validation
        data_type: varchar
        description: "How cases were split. Names that start with `casewise` put a surgeon on both sides."
      - {name: level, data_type: varchar, description: "What one prediction is about: case, segment or window."}
      - {name: curve, data_type: varchar, description: "roc, precision_recall, calibration or attention."}
      - name: class_name
        data_type: varchar
        description: "The class that is set against the rest; NULL for all classes together, or for a rating."
      - {name: point, data_type: integer, description: "The point's place along the curve, from 0."}
      - name: x
        data_type: double
        description: "False positive rate, recall or predicted probability (0 to 1); for attention, time."
      - name: y
        data_type: double
        description: "True positive rate, precision, observed share or attention weight (0 to 1)."
