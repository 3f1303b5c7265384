models:
  - name: stg_study__cases
    description: One row per usable row of `cases`, typed, with the `source_file` and `source_line` it came from.
  - name: stg_study__surgeons
    description: One row per usable row of `surgeons`.
  - name: stg_study__annotations
    description: One row per usable row of `annotations`, on the recording's clock.
  - name: stg_study__events
    description: One row per usable row of `events`, on the recording's clock.
  - name: stg_study__ratings
    description: One row per usable row of `ratings`.
  - name: stg_study__outcomes
    description: One row per usable row of `outcomes`.
  - name: stg_study__table_issues
    description: One row per problem found while reading the study's tables.
  - name: stg_study__table_holds
    description: One row per case and step or event that lost a row, and per case whose surgeon has two ids.
  - name: stg_study__recordings
    description: >
      One row per case with a recording: its span, its columns, its pedal events, its issues, what
      screening found, and the `file` in the store that holds its samples, NULL if it was unreadable.
      A row without a case holds the folder's issues.
