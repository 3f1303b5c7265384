models:
  - name: fct_opi_validation
    description: >
      One row per design, procedure, OPI and pair of sigmas, with the equivalents of Tables 1 to 5 of Li et al.
      (2026). Significant means p < 0.05. Values in fct_holds are left out.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_opi_validation_is_sound
          arguments: {grain: [design, procedure, opi, true_sigma_s, assumed_sigma_s], nullable: [procedure]}
    columns:
      - {name: run_id, data_type: varchar, description: "The run's folder under results/."}
      - {name: design, data_type: varchar, description: "paper, repeats, sweep or sweep_repeats."}
      - {name: procedure, data_type: varchar, description: "The procedure; NULL for cases without one."}
      - {name: opi, data_type: varchar, description: "The indicator; dim_metrics has its unit and definition."}
      - {name: true_sigma_s, data_type: double, description: "The SD with which boundaries were drawn, in s."}
      - {name: assumed_sigma_s, data_type: double, description: "The SD that expected values assumed, in s."}
      - {name: steps, data_type: bigint, description: "How many segments were resampled."}
      - name: nonzero_steps
        data_type: bigint
        description: >
          Those with a nominal value above zero, which Tables 3 and 5 use.
      - {name: reversed_pct, data_type: double, description: "The draws that stop before they start, in %."}
      - name: hard_nominal_mean
        data_type: double
        description: >
          Table 1: the mean hard value as annotated, in the OPI's unit.
      - {name: hard_nominal_sd, data_type: double, description: "Table 1: its SD between steps, in the OPI's unit."}
      - name: hard_biased_pct
        data_type: double
        description: >
          Table 2: steps whose hard draws differ significantly from nominal, in %.
      - name: hard_bias_pct
        data_type: double
        description: >
          Table 3: the mean unsigned bias, in % of the nominal value.
      - name: hard_more_variable_pct
        data_type: double
        description: >
          Table 4: steps in which hard values vary significantly more, in %.
      - name: hard_sd_pct
        data_type: double
        description: >
          Table 5: the mean SD of the draws, in % of the nominal value.
      - name: expected_nominal_mean
        data_type: double
        description: >
          Table 1: the mean expected value as annotated, in the OPI's unit.
      - name: expected_nominal_sd
        data_type: double
        description: >
          Table 1: its SD between steps, in the OPI's unit.
      - name: expected_biased_pct
        data_type: double
        description: >
          Table 2: steps whose expected draws differ significantly from nominal, in %.
      - name: expected_bias_pct
        data_type: double
        description: >
          Table 3: the mean unsigned bias, in % of the nominal value.
      - name: expected_more_variable_pct
        data_type: double
        description: >
          Table 4: steps in which expected values vary significantly more, in %.
      - name: expected_sd_pct
        data_type: double
        description: >
          Table 5: the mean SD of the draws, in % of the nominal value.
      - name: different_pct
        data_type: double
        description: >
          Table 2: steps whose hard and expected draws differ significantly, in %.
      - name: bias_p_value
        data_type: double
        description: >
          Table 3: Wilcoxon's signed-rank test of the two methods' biases.
      - name: sd_p_value
        data_type: double
        description: >
          Table 5: Wilcoxon's signed-rank test of the two methods' SDs.
