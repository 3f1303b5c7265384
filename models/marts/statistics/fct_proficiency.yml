models:
  - name: fct_proficiency
    description: >
      One row per case, step, profile and metric that has a value, against the benchmark that leaves its
      surgeon out. An undefined metric has no row, so it never passes.
    config:
      materialized: view
      contract: {enforced: true}
      meta: {publish_as_view: true}
    data_tests:
      - unique_and_finite:
          name: fct_proficiency_is_sound
          arguments:
            grain: [case_id, step, profile, metric]
          # One metric stands for all, since reading the whole view would cost what it saves.
          config: {where: "step = 'whole_recording' and metric = 'duration_s'"}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: surgeon_id, data_type: varchar, description: "Who operated; NULL if unknown."}
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - name: case_number
        data_type: bigint
        description: "Its place among the surgeon's cases of the procedure, from 1; NULL without a date or case_order."
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - {name: profile, data_type: varchar, description: "The metric's profile, as in fct_case_metrics; never pool two."}
      - {name: metric, data_type: varchar, description: "The metric, as dim_metrics names it."}
      - {name: value, data_type: double, description: "The case's value (the metric's unit)."}
      - name: is_like_rate
        data_type: boolean
        description: "False, with no verdict, if the value depends on a rate that its surgeon is not judged at."
      - name: better
        data_type: varchar
        description: "lower or higher; NULL where neither is accepted as more skilled."
      - name: percentile
        data_type: double
        description: "Share of the reference's cases with a lower value, counting half of the ties (0 to 100)."
      - name: better_than_percent
        data_type: double
        description: "Share of the reference's cases that it beats outright; NULL where they set no standard (0 to 100)."
      - {name: worse_than_percent, data_type: double, description: "Share that beat it. The rest tie (0 to 100)."}
      - {name: band, data_type: varchar, description: "below_p10, p10_to_p25, p25_to_p75, p75_to_p90 or above_p90."}
      - name: target
        data_type: double
        description: "The proficiency target, set without this surgeon; NULL if there is none (the metric's unit)."
      - name: meets_target
        data_type: boolean
        description: "Whether the value is at the target or better; NULL without a target."
      - name: cutoff
        data_type: double
        description: "The contrasting-groups cut-off, where the two groups' normal densities cross (the metric's unit)."
      - name: on_reference_side
        data_type: boolean
        description: "Whether the value is on the reference group's side of the cut-off."
      - {name: reason, data_type: varchar, description: "Why the percentile, the cut-off or the target is NULL."}
