models:
  - name: int_rating_scales
    description: One row per domain of a rating scale, built in or the study's own.
  - name: int_checked_ratings
    description: One row per rating, matched to its scale, with the `fault` that makes it unusable, if any.
  - name: int_rater_classes
    description: One row per rater and rated RACE subtask, with the skill level that the rater's scores give.
  - name: int_scores
    description: One row per usable score and per rater's skill level. An `item` is one thing that was rated.
  - name: int_group_comparisons
    description: The rows of `fct_group_comparisons`. Each of these Python models gets its types from its mart.
  - name: int_group_summaries
    description: The rows of `fct_group_summaries`.
  - name: int_case_comparisons
    description: The rows of `fct_case_comparisons`.
  - name: int_correlations
    description: The rows of `fct_correlations`.
  - name: int_rater_agreement
    description: The rows of `fct_rater_agreement`.
  - name: int_reference_bands
    description: One row per procedure, step, profile, metric and judged surgeon, which describes their reference.
  - name: int_benchmarks
    description: The rows of `fct_benchmarks`, which are the reference bands with their targets.
