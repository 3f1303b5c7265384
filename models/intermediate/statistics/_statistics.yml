models:
  - name: int_rating_scales
    description: One row per domain of a rating scale, built in or the study's own.
  - name: int_checked_ratings
    description: One row per rating, matched to its scale, with the `fault` that makes it unusable, if any.
  - name: int_rater_classes
    description: One row per rater and rated RACE subtask, with the skill level that the rater's scores give.
  - name: int_scores
    description: One row per usable score and per rater's skill level. An `item` is one thing that was rated.
  - name: int_statistics
    description: >
      One row, with a column for each table that Python computes, as a list of structs. One model reads the
      cohort once for all of them; the marts unnest them, since dbt enforces contracts on SQL models only.
