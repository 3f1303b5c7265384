models:
  - name: int_opi_catalogue
    description: One row per OPI that this study has or could have.
  - name: int_rating_values
    description: >
      One row per case, rated step and domain with the raters' mean score, and one with the scale's total. A NULL step
      is the whole case. A case has a total only if it has every domain that its procedure was rated on.
  - name: int_physiology_values
    description: One row per case, step and measure of EEG or gaze, as the mean over the step's instances.
  - name: int_own_values
    description: >
      One row per row of the study's own_metrics model and per cell of a column named under `metrics` in study.yml,
      with the `fault` that makes it unusable, if any.
  - name: int_metrics
    description: >
      One row per metric of any kind. Of two with one name, a built-in one comes first, then an own one, an outcome,
      a column of cases and a rating; the other has `is_name_taken`.
  - name: int_step_features
    description: One row per case, step and profile that is not held, with each feature's mean over the instances.
  - name: int_sound_values
    description: One row per case, step and metric other than a feature, without what is held.
  - name: int_case_metrics
    description: One row per case, step and profile, with a column per metric.
