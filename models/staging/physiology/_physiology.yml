sources:
  - name: physiology
    loader: opihouse.building.sources
    description: The files in `eeg/` and `gaze/`, each preprocessed into the store when it is new or changed.
    tables:
      - name: recordings
        description: One row per file. An unusable one has no `store_name`, only `issues`.

models:
  - name: stg_physiology__recordings
    description: One row per EEG or gaze file.
