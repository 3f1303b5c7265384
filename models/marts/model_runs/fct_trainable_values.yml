models:
  - name: fct_trainable_values
    description: >
      One row per value that training can read. A run keeps a copy of the rows that it used, and is stale while they
      differ from these.
    config:
      materialized: view
      contract: {enforced: true}
      meta: {publish_as_view: true}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: source, data_type: varchar, description: "The mart that the value comes from."}
      - {name: name, data_type: varchar, description: "The label, metric or signal; or windows, or race."}
      - {name: step, data_type: varchar, description: "The step; NULL for a label or a recording."}
      - {name: profile, data_type: varchar, description: "A metric's profile; else NULL."}
      - name: number
        data_type: double
        description: "A metric's value, or the sum of the times of a step's windows (the metric's unit, or s)."
      - name: text
        data_type: varchar
        description: "A label, a recording's content key, or the skill classes of a subtask's ratings."
