models:
  - name: int_physiology_segments
    description: One row per segment of a case with EEG or gaze, holding its band power, gaze measures and windows.
