models:
  - name: int_model_inputs
    description: >
      One row per value that a training run could have read from the marts, as it is today, for the cases that runs
      trained on. Its columns are those of a run's `inputs`.
  - name: int_recorded_cases
    description: One row per case that is still listed and still has a recording.
