models:
  - name: int_profiles
    description: One row per profile, from the seed `profiles` and the study's changes to it.
  - name: int_recording_profiles
    description: One row per readable recording and profile, with the `reason` if the profile cannot apply.
  - name: int_grids
    description: The same rows, with the `file` in the store that holds both hands on the profile's grid.
  - name: int_profile_segments
    description: One row per segment and profile, with its place on the grid and a `work_key`, or else a `reason`.
  - name: int_hand_features
    description: One row per segment, profile and hand, with NULL for each feature that is undefined or distorted.
  - name: int_kinematic_features
    description: One row per segment and profile in which both hands were observed for long enough, with every feature.

  - name: int_hand_statistics
    description: One row per segment, profile and hand, over its observed samples.
    config:
      materialized: cached
      meta: {work: int_profile_segments, progress: Speeds}
    columns:
      - &work_key {name: work_key, data_type: uhugeint}
      - &hand {name: hand, data_type: varchar}
      - {name: speed_count, data_type: bigint}
      - {name: speed_mean_mm_s, data_type: double}
      - {name: speed_sd_mm_s, data_type: double}
      - {name: speed_p10_p25_mm_s, data_type: "double[]"}
      - {name: dwell_fraction, data_type: double}
      - {name: extent_mm, data_type: "double[]"}
      - {name: displacement_mm, data_type: "double[]"}

  - name: int_bimanual_statistics
    description: One row per segment and profile, over the samples in which both hands were observed.
    config:
      materialized: cached
      meta: {work: int_profile_segments, progress: Bimanual features}
    columns:
      - *work_key
      - {name: sample_count, data_type: bigint}
      - {name: speed_count, data_type: bigint}
      - {name: speed_correlation, data_type: double}
      - {name: motion_synchrony, data_type: double}
      - {name: bimanual_distance_mm, data_type: double}
      - {name: bilateral_dwell_fraction, data_type: double}

  - name: int_hand_peaks
    description: >
      One row per segment, profile and hand, with its speed peaks. SQL finds the local maxima that are high
      enough, and a UDF applies SciPy's rule on distance and prominence.
    config:
      materialized: cached
      meta: {work: int_profile_segments, progress: Speed peaks}
    columns:
      - *work_key
      - *hand
      - {name: peaks, data_type: "struct(offsets integer[], speeds_mm_s float[])"}

  - name: int_hand_smoothness
    description: One row per segment, profile and hand, with what the jerk UDF measured.
    config:
      materialized: cached
      meta: {work: int_profile_segments, progress: Smoothness}
    columns:
      - *work_key
      - *hand
      - name: measures
        data_type: >-
          struct(acceleration_mean_mm_s2 double, jerk_mean_mm_s3 double, dimensionless_jerk double,
          ldlj double, sparc double)
