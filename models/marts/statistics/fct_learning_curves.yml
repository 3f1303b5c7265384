models:
  - name: fct_learning_curves
    description: >
      One row per case with a case_number, step, profile and metric that has a value: a point on its surgeon's
      curve. A metric that depends on the recording's rate has only the cases at the rate of the latest.
    config:
      materialized: view
      contract: {enforced: true}
      meta: {publish_as_view: true}
    data_tests:
      - unique_and_finite:
          name: fct_learning_curves_is_sound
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
      - name: like_rate_hz
        data_type: double
        description: "The rate of the curve's recordings; NULL where the metric does not depend on the rate (Hz)."
      - name: moving_mean
        data_type: double
        description: "Mean of this value and up to four before it (the metric's unit)."
      - {name: moving_median, data_type: double, description: "Their median (the metric's unit)."}
      - name: cusum
        data_type: double
        description: "Running sum of differences from the curve's own mean (the metric's unit)."
      - name: target
        data_type: double
        description: "The proficiency target, set without this surgeon; NULL if there is none (the metric's unit)."
      - name: meets_target
        data_type: boolean
        description: "Whether the value is at the target or better; NULL without a target."
      - name: lc_cusum
        data_type: double
        description: "Evidence so far that the target is being met, held at 0 from below (log odds)."
      - name: lc_cusum_limit
        data_type: double
        description: "The LC-CUSUM score that signals proficiency (log odds)."
