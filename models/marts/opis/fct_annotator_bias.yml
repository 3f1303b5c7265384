models:
  - name: fct_annotator_bias
    description: >
      One row per annotator, step and boundary, and one over all steps, for instances that others marked too.
      Positive is later than the consensus.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_annotator_bias_is_sound
          arguments: {grain: [annotator_id, step, boundary], nullable: [annotator_id, step]}
    columns:
      - {name: annotator_id, data_type: varchar, description: "The annotator; NULL if unnamed."}
      - {name: step, data_type: varchar, description: "The step; NULL for all of them."}
      - {name: boundary, data_type: varchar, description: "start or stop."}
      - {name: marks, data_type: bigint, description: "How many marks were compared."}
      - {name: gross_marks, data_type: bigint, description: "How many of them are flagged."}
      - {name: median_offset_s, data_type: double, description: "The median of the mark less the consensus, in s."}
      - {name: mean_offset_s, data_type: double, description: "Its mean without the flagged marks, in s."}
      - {name: median_distance_s, data_type: double, description: "The median of its absolute value, in s."}
