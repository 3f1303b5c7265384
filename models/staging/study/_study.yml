sources:
  - name: study
    loader: opihouse.building.sources
    description: >
      The study's tables and robot logs, as the readers understood them: typed, in seconds and millimetres, and on
      the recording's clock. A row that could not be used is left out, and has a row in `table_issues`. Each row of
      a table has the `source_file` and `source_line` that it came from.
    tables:
      - name: cases
        description: From `cases.csv` and its kin. One row per case, with any columns of the user's own.
      - name: surgeons
        description: From `surgeons.csv` and its kin. One row per surgeon, with any columns of the user's own.
      - name: annotations
        description: From `annotations.csv` and its kin. One row per step that an annotator marked.
      - name: events
        description: From `events.csv` and its kin. One row per event, such as a press of a pedal.
      - name: ratings
        description: From `ratings.csv` and its kin. One row per score that a rater gave for one domain of a scale.
      - name: outcomes
        description: From `outcomes.csv` and its kin. One row per case, with a column for each outcome.
      - name: table_issues
        description: One row per problem found while reading those six tables.
      - name: table_holds
        description: One row per case and step or event that lost a row, and per case whose surgeon has two ids.
      - name: recordings
        description: >
          From `kinematics/`. One row per case with a robot log: its span, its columns, its pedal events, its
          issues, what screening found, and the `store_name` of the file that holds its samples, NULL if it was
          unreadable. A row without a case holds the folder's issues.

models:
  - name: stg_study__cases
    description: One row per case, with any columns of the user's own.
  - name: stg_study__surgeons
    description: One row per listed surgeon, with any columns of the user's own.
  - name: stg_study__annotations
    description: One row per step that an annotator marked.
  - name: stg_study__events
    description: One row per event of the events table.
  - name: stg_study__ratings
    description: One row per score that a rater gave.
  - name: stg_study__outcomes
    description: One row per case with outcomes.
  - name: stg_study__table_issues
    description: One row per problem found while reading the study's tables.
  - name: stg_study__table_holds
    description: One row per reason that a table gives to hold a case's values.
  - name: stg_study__recordings
    description: One row per case with a robot log, and one without a case for the folder's issues.
