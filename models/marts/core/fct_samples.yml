models:
  - name: fct_samples
    description: >
      One row per sample of every readable recording, as it was logged. It is a view of the files in the study's
      folder, and a filter on case_id reads only that case's file.
    # No contract, since the columns depend on the study, and no test, which would read every file at every build.
    config:
      meta:
        publish_as_view: true
        other_columns: A track's logged value, in the unit that ends its name. NULL where it was not logged.
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: time_s, data_type: double, description: "The time on the recording's clock (s)."}
      - name: duration_s
        data_type: double
        description: >
          The time until the next sample, so that a sum over samples is a time. It is 0 for the last sample, and for one
          before lost rows that are too many to bridge (s).
