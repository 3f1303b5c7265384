models:
  - name: fct_eeg_channel_power
    description: One row per segment, good EEG channel and band.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_eeg_channel_power_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, channel, band]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - name: step
        data_type: varchar
        description: "The step, or whole_recording, which is all of the EEG or gaze file."
      - {name: start_s, data_type: double, description: "The segment's start (s)."}
      - {name: stop_s, data_type: double, description: "The segment's stop (s)."}
      - name: observed_fraction
        data_type: double
        description: "The share of the segment that the EEG covers without dropouts (0 to 1)."
      - {name: channel, data_type: varchar, description: "The channel."}
      - name: band
        data_type: varchar
        description: "delta (1-4 Hz), theta (4-8), alpha (8-13), beta (13-30) or gamma (30-45)."
      - name: power_uv2
        data_type: double
        description: "Mean power after cleaning and before the surface Laplacian (µV²)."
      - name: relative_power
        data_type: double
        description: "Its share of the channel's power in all five bands (0 to 1)."
      - name: region
        data_type: varchar
        description: "frontal, central, temporal, parietal or occipital; null off the 10-05 system."
      - name: scalp_x
        data_type: double
        description: "Place on a flat map, towards the right ear (the vertex is 0 and the ear 1)."
      - name: scalp_y
        data_type: double
        description: "Place on a flat map, towards the nose (the vertex is 0 and the nasion 1)."
