models:
  - name: fct_correlations
    description: >
      One row per procedure, step, profile, metric, target and method. A pair of metrics appears once, in
      alphabetical order. A family for q-values is one procedure, step, profile, target_kind and method.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_correlations_is_sound
          arguments:
            grain: [procedure, step, profile, metric, target_kind, target, method]
            nullable: [procedure]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - {name: target_kind, data_type: varchar, description: "metric, outcome, rating or expertise."}
      - name: target
        data_type: varchar
        description: "The other metric, the outcome, scale.domain, a scale alone for its total, or expertise."
      - name: method
        data_type: varchar
        description: "spearman, or partial for Spearman's with the step's duration held constant."
      - {name: cases, data_type: bigint, description: "Cases with both values (count)."}
      - {name: surgeons, data_type: bigint, description: "Known surgeons among them (count)."}
      - {name: rho, data_type: double, description: "The correlation over cases (-1 to 1)."}
      - name: ci_low
        data_type: double
        description: "Lower end of its 95% interval, by a jackknife over surgeons (-1 to 1)."
      - {name: ci_high, data_type: double, description: "Upper end (-1 to 1)."}
      - {name: p_value, data_type: double, description: "The leading p-value, from the same jackknife (0 to 1)."}
      - {name: q_value, data_type: double, description: "p_value after Benjamini-Hochberg correction (0 to 1)."}
      - {name: reason, data_type: varchar, description: "Why the main results are NULL; NULL if they are not."}
      - name: few_events
        data_type: boolean
        description: "Under 10 cases with the event, or without it; NULL unless yes-or-no."
      - name: casewise_p_value
        data_type: double
        description: "For comparison only: it treats one surgeon's cases as independent (0 to 1)."
      - {name: casewise_q_value, data_type: double, description: "casewise_p_value after the same correction (0 to 1)."}
      - name: like_rate_hz
        data_type: double
        description: "The rate of the recordings that were used; NULL where no metric depends on it (Hz)."
      - name: cases_at_other_rates
        data_type: bigint
        description: "Cases left out because a metric depends on the recording's rate and theirs differs (count)."
