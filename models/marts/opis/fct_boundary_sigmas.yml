models:
  - name: fct_boundary_sigmas
    description: >
      One row per procedure, step and boundary, with the sigma of annotations that state none.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_boundary_sigmas_is_sound
          arguments: {grain: [procedure, step, boundary], nullable: [procedure]}
    columns:
      - {name: procedure, data_type: varchar, description: "The procedure; NULL for cases without one."}
      - {name: step, data_type: varchar, description: "The step."}
      - {name: boundary, data_type: varchar, description: "start or stop."}
      - {name: sigma_s, data_type: double, description: "The SD of one annotator's mark, in s."}
      - name: source
        data_type: varchar
        description: >
          estimated from this step, pooled over the procedure's steps, or the study's default.
      - name: replicate_count
        data_type: bigint
        description: >
          The marks behind the estimate, less one for each instance; NULL for the default.
