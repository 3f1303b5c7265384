models:
  - name: fct_holds
    description: >
      One row per reason that values are kept out of fct_case_metrics, and so out of every statistic, benchmark,
      curve, card and training set. They remain in fct_kinematic_features, fct_opis and fct_step_opis.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_holds_is_sound
          arguments: {grain: [case_id, step, reason], nullable: [step]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step that is held; NULL for the whole case."}
      - {name: reason, data_type: varchar, description: "What was found, and its likely cause."}
      - {name: remedy, data_type: varchar, description: "What lifts the hold."}
      - {name: metrics, data_type: "varchar[]", description: "The metrics that are held; NULL for all of them."}
      - name: is_suspicion
        data_type: boolean
        description: Whether `accept` in study.yml lifts it. Otherwise data is known to be missing.
