models:
  - name: fct_physiology_recordings
    description: One row per usable EEG or gaze recording.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_physiology_recordings_is_sound
          arguments: {grain: [case_id, signal]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: signal, data_type: varchar, description: "eeg or gaze."}
      - {name: source_file, data_type: varchar, description: "The file that it was read from."}
      - name: start_s
        data_type: double
        description: "Its start on the case's clock, or on its own where alignment is none (s)."
      - {name: stop_s, data_type: double, description: "Its end on the same clock (s)."}
      - name: alignment
        data_type: varchar
        description: "How it got onto the case's clock: stated_offset, triggers, timestamps, assumed or none."
      - {name: offset_s, data_type: double, description: "What was added to the device's own time (s)."}
      - name: observed_fraction
        data_type: double
        description: "The share without dropouts, or with an eye tracked (0 to 1)."
      - {name: rate_hz, data_type: double, description: "The file's sampling rate (Hz)."}
      - name: fixation_filter
        data_type: varchar
        description: "What found the gaze's fixations: the export's filter, unnamed, or opihouse's I-VT."
      - name: scale
        data_type: double
        description: "What EEG values were multiplied by, after the unit that the file states (factor)."
      - name: mains_hz
        data_type: bigint
        description: "The frequency that was notched out, with its harmonics (Hz)."
      - name: ocular_components
        data_type: bigint
        description: "Ocular components removed (count); null where none were looked for."
      - name: muscle_components
        data_type: bigint
        description: "Muscle components removed (count); null where none were looked for."
      - name: channels
        data_type: "varchar[]"
        description: "The channels that models get, in the order in which they are stored."
      - {name: model_rate_hz, data_type: double, description: "The rate at which they are stored (Hz)."}
      - {name: model_start_s, data_type: double, description: "The time of the first stored sample (s)."}
      - name: model_unit
        data_type: varchar
        description: "Of stored EEG: uV/cm2 after the surface Laplacian, otherwise uV."
      - {name: content_key, data_type: varchar, description: "A fingerprint of the preprocessed samples."}
