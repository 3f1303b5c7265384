models:
  - name: fct_group_summaries
    description: >
      One row per procedure, step, profile, grouping, group and metric: the group's cases, described.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_group_summaries_is_sound
          arguments:
            grain: [procedure, step, profile, grouping_column, group_label, metric]
            nullable: [procedure, group_label]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - name: grouping_column
        data_type: varchar
        description: "The column of cases or surgeons, or the yes-or-no outcome, that forms the groups."
      - {name: group_label, data_type: varchar, description: "The group; NULL for the cases that have none."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - {name: cases, data_type: bigint, description: "Cases with a value (count)."}
      - {name: surgeons, data_type: bigint, description: "Known surgeons among them (count)."}
      - {name: mean, data_type: double, description: "Mean (the metric's unit)."}
      - {name: sd, data_type: double, description: "Sample SD (the metric's unit)."}
      - {name: sem, data_type: double, description: "SD over the root of the number of cases (the metric's unit)."}
      - {name: median, data_type: double, description: "Median (the metric's unit)."}
      - {name: p25, data_type: double, description: "Lower quartile (the metric's unit)."}
      - {name: p75, data_type: double, description: "Upper quartile (the metric's unit)."}
      - {name: iqr, data_type: double, description: "p75 minus p25 (the metric's unit)."}
      - name: shapiro_w
        data_type: double
        description: "Shapiro-Wilk W; NULL for constant values, under 3 cases or over 5,000 (no unit)."
      - {name: shapiro_p, data_type: double, description: "Its p-value, uncorrected (0 to 1)."}
      - name: like_rate_hz
        data_type: double
        description: "The rate of the recordings that were used; NULL where no metric depends on it (Hz)."
