seeds:
  - name: profiles
    description: One row per built-in profile. `dim_profiles` adds the study's changes.
    config:
      column_types: {rate_hz: double, lowpass_hz: double, dwell_speed_mm_s: double}
  - name: feature_metrics
    description: >
      One row per kinematic feature. `dim_metrics` repeats a `per_hand` one for each hand. A feature depends on
      the recording's rate in a profile that lets motion faster than `rate_dependent_above_hz` through.
    # So that a study built with other columns is loaded afresh.
    config: {full_refresh: true}
