models:
  - name: fct_speed_peak_lists
    description: >
      One row per segment, profile and hand, with its peaks packed in lists. `fct_speed_peaks` is easier to
      query.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_speed_peak_lists_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, profile, hand]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step's name, active or whole_recording."}
      - {name: start_s, data_type: double, description: "When the segment starts (s)."}
      - {name: stop_s, data_type: double, description: "When the segment stops (s)."}
      - {name: profile, data_type: varchar, description: "The grid and filter; never pool two."}
      - {name: hand, data_type: varchar, description: "left or right."}
      - {name: rate_hz, data_type: double, description: "The profile's rate (Hz)."}
      - {name: first_speed_s, data_type: double, description: "The time of the segment's first speed (s)."}
      - {name: offsets, data_type: "integer[]", description: "Each peak's distance from that first speed (samples)."}
      - {name: speeds_mm_s, data_type: "float[]", description: "Each peak's speed (mm/s)."}
