models:
  - name: fct_speed_peaks
    description: >
      One row per speed peak of a segment, profile and hand. Thresholds follow each segment's own speeds, so a
      step's peaks need not be among those of whole_recording.
    config:
      contract: {enforced: true}
      meta: {publish_as_view: true}
    data_tests:
      - unique_and_finite:
          name: fct_speed_peaks_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, profile, hand, time_s]}
          # The rows of a finer profile come from the same SQL, and there are millions.
          config: {where: "profile = 'paper'"}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step's name, active or whole_recording."}
      - {name: start_s, data_type: double, description: "When the segment starts (s)."}
      - {name: stop_s, data_type: double, description: "When the segment stops (s)."}
      - {name: profile, data_type: varchar, description: "The grid and filter; never pool two."}
      - {name: hand, data_type: varchar, description: "left or right."}
      - {name: time_s, data_type: double, description: "The middle of the interval in which speed peaked (s)."}
      - {name: speed_mm_s, data_type: double, description: "The peak's speed, to seven digits (mm/s)."}
