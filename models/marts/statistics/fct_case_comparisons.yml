models:
  - name: fct_case_comparisons
    description: >
      One row per procedure, grouping, role, variable and group: the baseline table, and the outcomes by
      group. A variable's test is repeated on each of its groups' rows. A family for q-values is one
      procedure, grouping and role.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_case_comparisons_is_sound
          arguments:
            grain: [procedure, grouping_column, role, variable, group_label]
            nullable: [procedure, group_label]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - name: grouping_column
        data_type: varchar
        description: "The column of cases or surgeons that forms the groups."
      - {name: role, data_type: varchar, description: "baseline for a column of cases, outcome for one of outcomes."}
      - name: variable
        data_type: varchar
        description: "The column, or column=level for one level of a categorical one."
      - {name: group_label, data_type: varchar, description: "The group; NULL for the cases that have none."}
      - {name: cases, data_type: bigint, description: "Cases with a value (count)."}
      - {name: surgeons, data_type: bigint, description: "Known surgeons among them (count)."}
      - {name: events, data_type: bigint, description: "Cases with the event or level (count); NULL for a measurement."}
      - {name: mean, data_type: double, description: "Mean (the variable's unit), or the share with the event."}
      - {name: sd, data_type: double, description: "Sample SD (the variable's unit)."}
      - {name: sem, data_type: double, description: "SD over the root of the number of cases (the variable's unit)."}
      - {name: median, data_type: double, description: "Median (the variable's unit)."}
      - {name: p25, data_type: double, description: "Lower quartile (the variable's unit)."}
      - {name: p75, data_type: double, description: "Upper quartile (the variable's unit)."}
      - name: group_a
        data_type: varchar
        description: "The first group: the reference group or the event, if there is one."
      - {name: group_b, data_type: varchar, description: "The last group."}
      - name: effect_size
        data_type: double
        description: "Cohen's d over cases: group_a minus group_b, in pooled SDs."
      - name: effect_ci_low
        data_type: double
        description: "Lower end of its 95% interval, by a jackknife over surgeons; NULL for yes-or-no (SDs)."
      - {name: effect_ci_high, data_type: double, description: "Upper end (SDs)."}
      - name: p_value
        data_type: double
        description: "The leading p-value, from permuting surgeons' mean ranks, over all groups (0 to 1)."
      - {name: q_value, data_type: double, description: "p_value after Benjamini-Hochberg correction (0 to 1)."}
      - {name: reason, data_type: varchar, description: "Why the main results are NULL; NULL if they are not."}
      - name: design
        data_type: varchar
        description: "What p_value compares: between_surgeons, within_surgeons, or mixed for both."
      - name: few_events
        data_type: boolean
        description: "Under 10 cases with the event, or without it; NULL unless yes-or-no."
      - name: casewise_test
        data_type: varchar
        description: "yates, chi_square or fisher for yes-or-no, else mann_whitney or kruskal_wallis."
      - name: casewise_statistic
        data_type: double
        description: "The odds ratio of two groups, U of group_a, or H (no unit)."
      - name: casewise_p_value
        data_type: double
        description: "For comparison only: it treats one surgeon's cases as independent (0 to 1)."
      - {name: casewise_q_value, data_type: double, description: "casewise_p_value after the same correction (0 to 1)."}
      - name: higher_group
        data_type: varchar
        description: "Whichever of group_a and group_b ranks higher by surgeon: the direction that p_value is about."
