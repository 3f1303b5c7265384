models:
  - name: stg_physiology__recordings
    description: >
      One row per file in eeg/ and gaze/, each preprocessed into the store when it is new or changed.
      An unusable file has no `store_name`, only `issues`.
