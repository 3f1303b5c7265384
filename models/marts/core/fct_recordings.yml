models:
  - name: fct_recordings
    description: >
      One row per readable kinematic recording. `fct_samples` has its rows.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_recordings_is_sound
          arguments: {grain: [case_id]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: source_file, data_type: varchar, description: "The file that it was read from."}
      - {name: first_s, data_type: double, description: "The time of the first sample (s)."}
      - {name: last_s, data_type: double, description: "The time of the last sample (s)."}
      - {name: rate_hz, data_type: double, description: "One over the median interval between samples (Hz)."}
      - {name: sample_count, data_type: bigint, description: "Rows in the recording (count)."}
      - {name: tracks, data_type: "varchar[]", description: "The hands, instruments and camera that it tracks."}
      - name: like_rate_hz
        data_type: double
        description: "The median rate of the procedure's recordings whose rates are like this one's, within 10% (Hz)."
