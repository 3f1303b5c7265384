models:
  - name: int_cases
    description: One row per case, with its surgeon's level and hand, and why it is left out if it is.
  - name: int_surgeons
    description: One row per surgeon whom the surgeons or the cases table names.
  - name: int_recordings
    description: >
      One row per readable robot log, with what screening found in it, its case's procedure and the rate that it
      shares with like logs.
  - name: int_unrecorded_cases
    description: >
      One row per case that has no robot log and needs none, because most of its procedure's cases have none or it is
      accepted, with the span of its annotations.
