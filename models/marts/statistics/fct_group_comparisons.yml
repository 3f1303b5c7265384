models:
  - name: fct_group_comparisons
    description: >
      One row per procedure, step, profile, grouping and metric. Lead with p_value and q_value, which respect
      surgeons. A family for q-values is one grouping's metrics, or all outcomes' together, in one procedure,
      step and profile.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_group_comparisons_is_sound
          arguments:
            grain: [procedure, step, profile, grouping_column, metric]
            nullable: [procedure]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - name: grouping_column
        data_type: varchar
        description: "The column of cases or surgeons, or the yes-or-no outcome, that forms the groups."
      - name: is_outcome
        data_type: boolean
        description: "Whether the groups are the cases with and without an outcome."
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - {name: group_count, data_type: bigint, description: "Groups with values (count)."}
      - name: group_a
        data_type: varchar
        description: "The first group: the reference group or the event, if there is one."
      - {name: group_b, data_type: varchar, description: "The last group."}
      - {name: cases, data_type: bigint, description: "Cases with a value (count)."}
      - {name: surgeons, data_type: bigint, description: "Known surgeons among them (count)."}
      - name: cases_without_value
        data_type: bigint
        description: "Cases with the step and a group but not this value, such as too short ones (count)."
      - name: effect_size
        data_type: double
        description: "Cohen's d over cases: group_a minus group_b, in pooled SDs."
      - name: effect_ci_low
        data_type: double
        description: "Lower end of its 95% interval, by a jackknife over surgeons (SDs)."
      - {name: effect_ci_high, data_type: double, description: "Upper end (SDs)."}
      - name: p_value
        data_type: double
        description: "The leading p-value, from permuting surgeons' mean ranks, over all groups (0 to 1)."
      - {name: q_value, data_type: double, description: "p_value after Benjamini-Hochberg correction (0 to 1)."}
      - {name: reason, data_type: varchar, description: "Why the main results are NULL; NULL if they are not."}
      - name: design
        data_type: varchar
        description: "What p_value compares: between_surgeons, within_surgeons, or mixed for both."
      - name: between_difference
        data_type: double
        description: "Mean of surgeons' means in group_a minus group_b, over surgeons in one group only (the metric's unit)."
      - name: within_difference
        data_type: double
        description: "Mean of group_a minus group_b, over surgeons with cases in both (the metric's unit)."
      - name: power
        data_type: double
        description: "Power of a t test of the two groups' surgeons against d = 0.8, for between_surgeons only (0 to 1)."
      - name: few_events
        data_type: boolean
        description: "Under 10 cases with the event, or without it; NULL unless yes-or-no."
      - name: casewise_test
        data_type: varchar
        description: "mann_whitney, or kruskal_wallis for more than two groups."
      - {name: casewise_statistic, data_type: double, description: "U of group_a, or H (no unit)."}
      - name: casewise_p_value
        data_type: double
        description: "For comparison only: it treats one surgeon's cases as independent (0 to 1)."
      - {name: casewise_q_value, data_type: double, description: "casewise_p_value after the same correction (0 to 1)."}
      - name: casewise_effect_ci_low
        data_type: double
        description: "Lower end of the usual 95% interval of d; NULL unless each case has a surgeon of its own (SDs)."
      - {name: casewise_effect_ci_high, data_type: double, description: "Upper end (SDs)."}
      - name: casewise_power
        data_type: double
        description: "Power against d = 0.8 if cases were independent (0 to 1)."
      - name: higher_group
        data_type: varchar
        description: "Whichever of group_a and group_b ranks higher by surgeon: the direction that p_value is about."
      - name: like_rate_hz
        data_type: double
        description: "The rate of the recordings that were used; NULL where no metric depends on it (Hz)."
      - name: cases_at_other_rates
        data_type: bigint
        description: "Cases left out because a metric depends on the recording's rate and theirs differs (count)."
