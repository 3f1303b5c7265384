models:
  - name: dim_surgeons
    description: >
      One row per surgeon named in `surgeons` or `cases`, with all of the input columns.
    config:
      meta: {other_columns: "A column of the study's own surgeons table, in the unit given there."}
    data_tests:
      - unique_and_finite:
          name: dim_surgeons_is_sound
          arguments: {grain: [surgeon_id]}
    columns:
      - {name: surgeon_id, data_type: varchar, description: "The surgeon."}
      - {name: expertise, data_type: varchar, description: "Their level, in lower case."}
      - {name: dominant_hand, data_type: varchar, description: "left or right; NULL if not stated."}
