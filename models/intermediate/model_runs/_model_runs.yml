models:
  - name: int_recorded_cases
    description: One row per case that is still listed and still has a recording.
