models:
  - name: fct_eeg_region_power
    description: One row per segment, scalp region and band.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_eeg_region_power_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, region, band]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - name: step
        data_type: varchar
        description: "The step, or whole_recording, which is all of the EEG or gaze file."
      - {name: start_s, data_type: double, description: "The segment's start (s)."}
      - {name: stop_s, data_type: double, description: "The segment's stop (s)."}
      - name: region
        data_type: varchar
        description: "frontal, central, temporal, parietal, occipital or all."
      - name: band
        data_type: varchar
        description: "delta (1-4 Hz), theta (4-8), alpha (8-13), beta (13-30) or gamma (30-45)."
      - name: observed_fraction
        data_type: double
        description: "The share of the segment that the EEG covers without dropouts (0 to 1)."
      - {name: channel_count, data_type: bigint, description: "Good channels in the region (count)."}
      - {name: power_uv2, data_type: double, description: "The mean of their power (µV²)."}
      - {name: relative_power, data_type: double, description: "The mean of their relative power (0 to 1)."}
