models:
  - name: fct_step_opis
    description: >
      One row per case, step and OPI, over all of the step's instances, with no moment counted twice.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_step_opis_is_sound
          arguments: {grain: [case_id, step, opi]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step, as in fct_segments."}
      - name: opi
        data_type: varchar
        description: The indicator; dim_metrics has its unit and definition.
        data_tests:
          # Python names the OPIs and a seed describes them. One that the seed lacks would get no statistics.
          - relationships:
              name: every_opi_is_catalogued
              arguments: {to: ref('dim_metrics'), field: name}
      - name: instances
        data_type: integer
        description: >
          How many instances the step has, before touching ones are merged.
      - name: hard_value
        data_type: double
        description: >
          Its value between the boundaries as annotated, in the OPI's unit.
      - name: expected_value
        data_type: double
        description: >
          Its value with each moment weighted by the probability that it is in the step, in the OPI's unit.
      - name: boundary_sd
        data_type: double
        description: >
          The SD of the hard value when the boundaries vary by their sigmas, in the OPI's unit. NULL where a gap
          lies at a boundary, and for a ratio on a short step or whose SD cannot be found to within 5%.
      - name: observed_fraction
        data_type: double
        description: >
          The share of the time in which what the OPI needs was recorded, from 0 to 1.
      - name: is_short
        data_type: boolean
        description: >
          Whether the merged instances last under five sigmas on average.
