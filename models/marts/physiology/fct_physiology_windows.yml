models:
  - name: fct_physiology_windows
    description: One row per segment, window length and window. The samples stay in the store.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_physiology_windows_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, window_s, window_number]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - name: step
        data_type: varchar
        description: "The step, or whole_recording, which is all of the EEG or gaze file."
      - {name: start_s, data_type: double, description: "The segment's start (s)."}
      - {name: stop_s, data_type: double, description: "The segment's stop (s)."}
      - {name: window_s, data_type: double, description: "The window's nominal length (s)."}
      - {name: window_number, data_type: bigint, description: "Counts from 1 within the segment and length."}
      - {name: window_start_s, data_type: double, description: "Its start on its recording's clock (s)."}
      - name: window_stop_s
        data_type: double
        description: "Its end (s). Models pad a window that is shorter than window_s."
      - {name: has_eeg, data_type: boolean, description: "Whether it has EEG without a dropout."}
      - name: has_gaze
        data_type: boolean
        description: "Whether gaze is tracked for half of it or more. With has_eeg, the two are aligned."
