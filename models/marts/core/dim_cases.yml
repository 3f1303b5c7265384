models:
  - name: dim_cases
    description: >
      One row per case, with all of the input columns.
    config:
      meta: {other_columns: "A column of the study's own cases table, in the unit given there."}
    data_tests:
      - unique_and_finite:
          name: dim_cases_is_sound
          arguments: {grain: [case_id]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: surgeon_id, data_type: varchar, description: "Who operated; NULL if unknown."}
      - {name: procedure, data_type: varchar, description: "The operation or task."}
      - {name: platform, data_type: varchar, description: "The robot."}
      - {name: performed_on, data_type: date, description: "The day of the case."}
      - {name: case_order, data_type: double, description: "Orders a surgeon's cases where dates do not (no unit)."}
      - {name: expertise, data_type: varchar, description: "The level stated for the case, else the surgeon's."}
      - {name: dominant_hand, data_type: varchar, description: "The surgeon's, left or right; NULL if not stated."}
      - name: left_out_reason
        data_type: varchar
        description: Why the case lacks the recording that it should have; NULL if it has one or needs none.
