models:
  - name: fct_annotator_agreement
    description: >
      One row per procedure and step, over the cases in which several annotators had a say on it.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_annotator_agreement_is_sound
          arguments: {grain: [procedure, step], nullable: [procedure]}
    columns:
      - {name: procedure, data_type: varchar, description: "The procedure; NULL for cases without one."}
      - {name: step, data_type: varchar, description: "The step."}
      - {name: instances, data_type: bigint, description: "How many instances anyone marked, outvoted ones included."}
      - name: unanimous_fraction
        data_type: double
        description: >
          The share of them that every annotator marked, from 0 to 1.
      - name: median_overlap
        data_type: double
        description: >
          The median of the time that all of an instance's marks cover over the time that any does, from 0 to 1.
      - name: median_start_range_s
        data_type: double
        description: >
          The median of the latest start less the earliest, in s.
      - {name: p90_start_range_s, data_type: double, description: "The 90th percentile of that range, in s."}
      - name: median_stop_range_s
        data_type: double
        description: >
          The median of the latest stop less the earliest, in s.
      - {name: p90_stop_range_s, data_type: double, description: "The 90th percentile of that range, in s."}
