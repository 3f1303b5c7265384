models:
  - name: dim_steps
    description: One row per procedure and step, with the step that cards, the explorer and training open on.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_steps_is_sound
          arguments: {grain: [procedure, step], nullable: [procedure]}
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The step's name, active or whole_recording."}
      - {name: cases, data_type: bigint, description: "How many cases have it (count)."}
      - {name: is_annotated, data_type: boolean, description: "Whether it comes from annotations."}
      - name: active_share
        data_type: double
        description: The share of the active time that it covers in its median case; NULL without movement.
      - name: is_default
        data_type: boolean
        description: >
          True for one step of each procedure: the annotated step that covers the task, or else active, or else
          whole_recording.
