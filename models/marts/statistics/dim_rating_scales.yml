models:
  - name: dim_rating_scales
    description: >
      One row per domain of a rating scale, built in or from study.yml.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_rating_scales_is_sound
          arguments:
            grain: [scale, domain]
    columns:
      - {name: scale, data_type: varchar, description: "The rating scale."}
      - {name: domain, data_type: varchar, description: "What is scored."}
      - {name: label, data_type: varchar, description: "The domain in plain words, which ratings may use too."}
      - {name: min_score, data_type: double, description: "The lowest score (points)."}
      - {name: max_score, data_type: double, description: "The highest score (points)."}
      - name: subtask
        data_type: varchar
        description: "The RACE subtask whose skill class it counts towards, if any."
