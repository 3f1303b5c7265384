models:
  - name: fct_opis
    description: >
      One row per segment and OPI, for cases with a readable recording. A value that a gap would distort, or whose
      source is not logged or too slow, is NULL.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_opis_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, opi]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step, as in fct_segments."}
      - {name: start_s, data_type: double, description: "The segment's start, in s on the recording's clock."}
      - {name: stop_s, data_type: double, description: "Its stop, in s."}
      - {name: opi, data_type: varchar, description: "The indicator; dim_metrics has its unit and definition."}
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
      - {name: is_short, data_type: boolean, description: "Whether the segment lasts under five sigmas."}
