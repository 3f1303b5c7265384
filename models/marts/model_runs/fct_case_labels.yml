models:
  - name: fct_case_labels
    description: >
      One row per case and value that a model can be trained to predict.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_case_labels_is_sound
          arguments:
            grain: [case_id, source, name]
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: source, data_type: varchar, description: "The mart that the value comes from."}
      - name: name
        data_type: varchar
        description: "The label, as `--label` takes it: a column, a scale or scale.domain, then @step if a step was rated."
      - {name: text, data_type: varchar, description: "The value, as text."}
