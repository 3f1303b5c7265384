models:
  - name: fct_learning_summaries
    description: >
      One row per procedure, surgeon, step, profile and metric: a learning curve, summed up.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_learning_summaries_is_sound
          arguments:
            grain: [procedure, surgeon_id, step, profile, metric]
            nullable: [procedure]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: surgeon_id, data_type: varchar, description: "The surgeon."}
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - name: like_rate_hz
        data_type: double
        description: "The rate of the curve's recordings; NULL where the metric does not depend on the rate (Hz)."
      - {name: cases, data_type: bigint, description: "Points on the curve (count)."}
      - name: undated_cases
        data_type: bigint
        description: "Cases left off the curve because no date or case_order places them (count)."
      - name: other_rate_cases
        data_type: bigint
        description: "Cases left off it because they were recorded at another rate than the latest (count)."
      - name: window_cases
        data_type: bigint
        description: "How many of the first are early, and of the last late (count)."
      - name: early_mean
        data_type: double
        description: "Mean of the early cases; NULL under 4 points (the metric's unit)."
      - {name: late_mean, data_type: double, description: "Mean of the late ones (the metric's unit)."}
      - {name: change_percent, data_type: double, description: "Late minus early, over the size of early (%)."}
      - name: slope_per_case
        data_type: double
        description: "Least-squares trend; NULL under 3 points (the metric's unit per case)."
      - name: slope_ci_low
        data_type: double
        description: "Lower end of its 95% interval (the metric's unit per case)."
      - {name: slope_ci_high, data_type: double, description: "Upper end (the metric's unit per case)."}
      - name: target
        data_type: double
        description: "The proficiency target, set without this surgeon; NULL if there is none (the metric's unit)."
      - name: proficient_at_case
        data_type: bigint
        description: "The case_number at which LC-CUSUM first signalled; NULL if it has not."
      - name: lc_cusum_power
        data_type: double
        description: "Chance that a proficient surgeon is signalled within 50 cases, with a reference this size (0 to 1)."
      - name: lc_cusum_false_signal_rate
        data_type: double
        description: "That chance for one who is still learning; both are NULL without a target (0 to 1)."
      - name: pattern
        data_type: varchar
        description: "progressive_adapter, immediate_transfer, declining, changing, no_clear_change, too_few_cases or order_unknown."
