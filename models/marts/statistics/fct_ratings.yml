models:
  - name: fct_ratings
    description: >
      One row per usable score. One outside its scale is in fct_data_issues instead.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_ratings_is_sound
          arguments:
            grain: [case_id, step, start_s, scale, domain, rater_id]
            nullable: [step, start_s, rater_id]
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The rated step; NULL for the whole case."}
      - name: start_s
        data_type: double
        description: "When the rated instance starts (s); NULL if the rating is of no one instance."
      - {name: scale, data_type: varchar, description: "The rating scale."}
      - {name: domain, data_type: varchar, description: "What is scored."}
      - {name: rater_id, data_type: varchar, description: "Who gave it; NULL if not stated."}
      - {name: score, data_type: double, description: "The score (points)."}
