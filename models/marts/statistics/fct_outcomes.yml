models:
  - name: fct_outcomes
    description: >
      One row per case in the study's outcomes table, with all of its columns.
    config:
      meta: {other_columns: "A column of the study's own outcomes table, in the unit given there."}
    data_tests:
      - unique_and_finite:
          name: fct_outcomes_is_sound
          arguments:
            grain: [case_id]
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
