models:
  - name: fct_annotations
    description: >
      One row per annotation, with the segment that it went into and its distance from that consensus.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_annotations_is_sound
          arguments: {grain: [case_id, step, annotator_id, start_s, stop_s], nullable: [annotator_id]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step."}
      - {name: annotator_id, data_type: varchar, description: "The annotator; NULL if unnamed."}
      - {name: start_s, data_type: double, description: "The start as marked, in s on the recording's clock."}
      - {name: stop_s, data_type: double, description: "The stop as marked, in s."}
      - name: segment_start_s
        data_type: double
        description: >
          Its segment's start_s, in s; NULL if the mark was outvoted.
      - {name: segment_stop_s, data_type: double, description: "Its segment's stop_s, in s."}
      - {name: annotator_count, data_type: bigint, description: "How many annotators marked this instance."}
      - {name: voter_count, data_type: bigint, description: "How many had a say on this step in this case."}
      - name: start_offset_s
        data_type: double
        description: >
          The start less the consensus, in s; NULL if nobody else marked it.
      - {name: start_is_gross, data_type: boolean, description: "Whether the start is flagged for review."}
      - name: stop_offset_s
        data_type: double
        description: >
          The stop less the consensus, in s; NULL if nobody else marked it.
      - {name: stop_is_gross, data_type: boolean, description: "Whether the stop is flagged for review."}
      - {name: source_file, data_type: varchar, description: "The file that holds it."}
      - {name: source_line, data_type: bigint, description: "Its line there."}
