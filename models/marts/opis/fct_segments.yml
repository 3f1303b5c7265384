models:
  - name: fct_segments
    description: >
      One row per instance of a step, plus whole_recording and active for each recording. With several annotators,
      the instances are their consensus.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_segments_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step, active or whole_recording."}
      - {name: start_s, data_type: double, description: "The segment's start, in s on the recording's clock."}
      - {name: stop_s, data_type: double, description: "Its stop, in s."}
      - name: instance_number
        data_type: bigint
        description: >
          Its place among the step's instances in the case, from 1.
      - {name: instances, data_type: bigint, description: "How many instances the step has in the case."}
      - name: annotator_count
        data_type: bigint
        description: >
          How many annotators marked it; NULL if it is not annotated.
      - {name: start_sigma_s, data_type: double, description: "The SD of its start, in s; 0 if it is certain."}
      - name: start_sigma_source
        data_type: varchar
        description: >
          recording_edge, movement (for active), annotation (its own sigma_s), estimated, pooled or default.
      - {name: stop_sigma_s, data_type: double, description: "The SD of its stop, in s; 0 if it is certain."}
      - {name: stop_sigma_source, data_type: varchar, description: "As start_sigma_source, for the stop."}
      - name: is_short
        data_type: boolean
        description: >
          Whether it lasts under five of its larger sigma, so that its boundaries blur into each other.
      - name: recorded_fraction
        data_type: double
        description: >
          The share of it within the recording's span, from 0 to 1; NULL without a recording.
      - name: source
        data_type: varchar
        description: annotation, recording (for whole_recording) or movement (for active).
