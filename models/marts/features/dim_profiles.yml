models:
  - name: dim_profiles
    description: >
      One row per profile: the built-in ones, with the study's changes and additions.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_profiles_is_sound
          arguments: {grain: [profile]}
    columns:
      - {name: profile, data_type: varchar, description: "The profile's name."}
      - {name: rate_hz, data_type: double, description: "The grid's rate (Hz)."}
      - name: lowpass_hz
        data_type: double
        description: The zero-phase Butterworth filter's cut-off (Hz); NULL for no filter.
      - {name: min_samples, data_type: integer, description: "The fewest samples that a segment needs (count)."}
      - {name: peak_distance_samples, data_type: integer, description: "The least spacing of peaks (samples)."}
      - name: peak_height_sd
        data_type: double
        description: The least height of a peak above the mean speed (SDs of speed).
      - {name: peak_prominence_sd, data_type: double, description: "The least prominence of a peak (SDs of speed)."}
      - {name: dwell_speed_mm_s, data_type: double, description: "A slower hand is dwelling (mm/s)."}
      - {name: synchrony_samples, data_type: integer, description: "The window of motion synchrony (samples)."}
