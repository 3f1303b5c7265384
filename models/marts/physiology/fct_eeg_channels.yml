models:
  - name: fct_eeg_channels
    description: One row per channel of each usable EEG recording.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_eeg_channels_is_sound
          arguments: {grain: [case_id, channel]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: channel, data_type: varchar, description: "Its 10-05 name where it has one."}
      - {name: label, data_type: varchar, description: "Its label in the file."}
      - name: status
        data_type: varchar
        description: "good; flat, railed or noisy; or excluded, eog or not_eeg."
      - name: region
        data_type: varchar
        description: "frontal, central, temporal, parietal or occipital; null off the 10-05 system."
      - name: amplitude_uv
        data_type: double
        description: "Typical RMS from 2 to 40 Hz before any cleaning (µV)."
      - name: scalp_x
        data_type: double
        description: "Place on a flat map, towards the right ear (the vertex is 0 and the ear 1)."
      - name: scalp_y
        data_type: double
        description: "Place on a flat map, towards the nose (the vertex is 0 and the nasion 1)."
      - name: is_in_montage
        data_type: boolean
        description: "Whether models get it. A faulty channel is interpolated for them."
      - name: is_in_32_montage
        data_type: boolean
        description: "Whether it is a site of the 32-channel montage."
