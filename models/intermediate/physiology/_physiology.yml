models:
  - name: int_physiology_segments
    description: One row per segment of a case with EEG or gaze, holding its band power, gaze measures and windows.
  - name: int_eeg_channels
    description: One row per case and EEG channel, with the montages that it belongs to.
  - name: int_eeg_channel_power
    description: One row per segment that was observed enough, channel and band.
  - name: int_eeg_region_power
    description: One row per such segment, scalp region and band, as the mean of the region's channels.
  - name: int_gaze_features
    description: One row per segment of a case with gaze, with NULL for each measure that gaps would distort.
