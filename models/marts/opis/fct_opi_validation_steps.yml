models:
  - name: fct_opi_validation_steps
    description: >
      One row per design, segment, OPI and pair of sigmas, from the design's latest run. A row goes when its case is
      deleted, or its segment or hard value changes.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_opi_validation_steps_is_sound
          arguments: {grain: [design, case_id, step, start_s, stop_s, opi, true_sigma_s, assumed_sigma_s]}
    columns:
      - {name: run_id, data_type: varchar, description: "The run's folder under results/."}
      - {name: design, data_type: varchar, description: "paper, repeats, sweep or sweep_repeats."}
      - {name: procedure, data_type: varchar, description: "The procedure; NULL for cases without one."}
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step."}
      - {name: start_s, data_type: double, description: "The segment's start, in s."}
      - {name: stop_s, data_type: double, description: "Its stop, in s."}
      - {name: opi, data_type: varchar, description: "The indicator; dim_metrics has its unit and definition."}
      - {name: true_sigma_s, data_type: double, description: "The SD with which boundaries were drawn, in s."}
      - {name: assumed_sigma_s, data_type: double, description: "The SD that expected values assumed, in s."}
      - {name: resamples, data_type: integer, description: "How many pairs of boundaries were drawn."}
      - {name: reversed_draws, data_type: integer, description: "How many of them stop before they start."}
      - name: hard_nominal
        data_type: double
        description: >
          The hard value at the annotated boundaries, in the OPI's unit.
      - {name: hard_mean, data_type: double, description: "Its mean over the draws, in the OPI's unit."}
      - {name: hard_sd, data_type: double, description: "Its SD over the draws, in the OPI's unit."}
      - name: hard_p_value
        data_type: double
        description: >
          The t-test of the draws against the nominal value; NULL if they do not vary.
      - name: hard_bias_pct
        data_type: double
        description: >
          The unsigned bias, in % of the nominal value; NULL if that is zero.
      - {name: hard_sd_pct, data_type: double, description: "The SD, in % of the nominal value; NULL if that is zero."}
      - name: expected_nominal
        data_type: double
        description: >
          The expected value at the annotated boundaries, in the OPI's unit.
      - {name: expected_mean, data_type: double, description: "Its mean over the draws, in the OPI's unit."}
      - {name: expected_sd, data_type: double, description: "Its SD over the draws, in the OPI's unit."}
      - name: expected_p_value
        data_type: double
        description: >
          The t-test of the draws against the nominal value; NULL if they do not vary.
      - name: expected_bias_pct
        data_type: double
        description: >
          The unsigned bias, in % of the nominal value; NULL if that is zero.
      - name: expected_sd_pct
        data_type: double
        description: >
          The SD, in % of the nominal value; NULL if that is zero.
      - name: difference_p_value
        data_type: double
        description: >
          The two-sample t-test of hard against expected draws.
      - {name: levene_p_value, data_type: double, description: "Levene's test of their variances."}
