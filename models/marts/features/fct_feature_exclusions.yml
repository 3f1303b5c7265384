models:
  - name: fct_feature_exclusions
    description: >
      One row per segment and profile that has no row in `fct_kinematic_features`.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_feature_exclusions_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, profile]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step's name, active or whole_recording."}
      - {name: start_s, data_type: double, description: "When the segment starts (s)."}
      - {name: stop_s, data_type: double, description: "When the segment stops (s)."}
      - {name: profile, data_type: varchar, description: "The grid and filter; never pool two."}
      - {name: reason, data_type: varchar, description: "Why it was left out."}
