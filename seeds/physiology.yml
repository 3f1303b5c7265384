seeds:
  - name: eeg_montages
    description: >
      One row per montage and channel: the paper's 116 channels, the eight that it left out, and our 32
      standard sites spread over the scalp.
  - name: physiology_metrics
    description: One row per measure of gaze, and per family of EEG measures, where * stands for a region and a band.
