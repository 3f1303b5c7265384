seeds:
  - name: rating_scales
    description: One row per domain of a built-in rating scale. `dim_rating_scales` adds the study's own.
    config:
      column_types: {min_score: double, max_score: double}
  - name: published_thresholds
    description: >
      One row per metric for which Ueki et al. suggest a threshold. They name no hand for jerk and speed
      variability, so both are listed.
    config:
      column_types: {threshold: double}
