models:
  - name: fct_model_folds
    description: >
      One row per run, validation, fold, surgeon and role.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_folds_is_sound
          arguments:
            grain: [run_id, validation, repeat, fold, surgeon_id, role]
            nullable: [fold]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - name: validation
        data_type: varchar
        description: "How cases were split. Names that start with `casewise` put a surgeon on both sides."
      - {name: repeat, data_type: integer, description: "The repeat of the validation, from 0."}
      - {name: fold, data_type: integer, description: "The fold within the repeat, from 0."}
      - {name: surgeon_id, data_type: varchar, description: "The surgeon, as at training."}
      - {name: role, data_type: varchar, description: "train, validation or test."}
      - {name: case_count, data_type: integer, description: "The surgeon's cases in that role (count)."}
