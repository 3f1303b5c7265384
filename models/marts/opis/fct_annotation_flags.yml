models:
  - name: fct_annotation_flags
    description: >
      One row per gross disagreement between annotators, for review.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_annotation_flags_is_sound
          arguments: {grain: [case_id, step, annotator_id, kind, start_s, stop_s], nullable: [annotator_id]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step."}
      - {name: annotator_id, data_type: varchar, description: "The annotator; NULL if unnamed."}
      - name: kind
        data_type: varchar
        description: >
          start or stop (far from the consensus), extra (outvoted and left out) or missed (marked only by others).
      - {name: start_s, data_type: double, description: "The mark's start, or a missed segment's, in s."}
      - {name: stop_s, data_type: double, description: "Its stop, in s."}
      - name: offset_s
        data_type: double
        description: >
          The boundary less the consensus, in s; NULL for extra and missed.
      - {name: source_file, data_type: varchar, description: "The file of annotations."}
      - {name: source_line, data_type: bigint, description: "The mark's line; NULL for missed."}
