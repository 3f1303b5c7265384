models:
  - name: fct_benchmarks
    description: >
      One row per procedure, step, profile, metric and judged surgeon: the reference group's like recordings
      without that surgeon's own.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_benchmarks_is_sound
          arguments:
            grain: [procedure, step, profile, metric, surgeon_id]
            nullable: [procedure, surgeon_id]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - name: surgeon_id
        data_type: varchar
        description: "The surgeon who is judged and left out; NULL for the whole reference group."
      - name: like_rate_hz
        data_type: double
        description: "The rate judged at, that of the surgeon's latest case; NULL where the metric does not depend on the rate (Hz)."
      - {name: reference_cases, data_type: bigint, description: "Cases in the reference (count)."}
      - {name: reference_surgeons, data_type: bigint, description: "Their surgeons (count)."}
      - {name: reference_mean, data_type: double, description: "Their mean (the metric's unit)."}
      - {name: reference_sd, data_type: double, description: "Their sample SD (the metric's unit)."}
      - {name: p10, data_type: double, description: "10th percentile (the metric's unit)."}
      - {name: p25, data_type: double, description: "Lower quartile (the metric's unit)."}
      - {name: median, data_type: double, description: "Median (the metric's unit)."}
      - {name: p75, data_type: double, description: "Upper quartile (the metric's unit)."}
      - {name: p90, data_type: double, description: "90th percentile (the metric's unit)."}
      - name: contrast_mean
        data_type: double
        description: "Mean of other surgeons' cases at the other levels (the metric's unit)."
      - name: reference_does_worse
        data_type: boolean
        description: "Whether the reference's mean or median is worse than that of the other levels."
      - name: cutoff
        data_type: double
        description: "The contrasting-groups cut-off, where the two groups' normal densities cross (the metric's unit)."
      - {name: reason, data_type: varchar, description: "Why the bands, the cut-off or the target are NULL."}
      - name: better
        data_type: varchar
        description: "lower or higher; NULL where neither is accepted as more skilled."
      - name: shows_skill
        data_type: boolean
        description: >
          Whether a better value is read as more skill. Without a stated target, it is not over the whole
          recording, nor where the reference does worse.
      - name: target
        data_type: double
        description: "The proficiency target, set without this surgeon; NULL if there is none (the metric's unit)."
      - name: target_source
        data_type: varchar
        description: "reference_quartile for the reference's worse quartile, or study.yml."
      - name: uncalibrated_threshold
        data_type: double
        description: "As Ueki et al. published it for their robot and anastomosis; it judges nobody here (the metric's unit)."
      - {name: uncalibrated_side, data_type: varchar, description: "above or below: where their proctors were."}
      - name: acceptable_failure_rate
        data_type: double
        description: "LC-CUSUM's rate of misses when proficient (0 to 1)."
      - {name: unacceptable_failure_rate, data_type: double, description: "Its rate while still learning (0 to 1)."}
      - name: lc_cusum_limit
        data_type: double
        description: "The LC-CUSUM score that signals proficiency (log odds)."
      - name: lc_cusum_power
        data_type: double
        description: "Chance that a proficient surgeon is signalled within 50 cases, with a reference this size (0 to 1)."
      - name: lc_cusum_false_signal_rate
        data_type: double
        description: "That chance for one who is still learning; both are NULL without a target (0 to 1)."
