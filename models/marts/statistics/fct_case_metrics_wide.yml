models:
  - name: fct_case_metrics_wide
    description: >
      One row per case, step and profile, with a column per metric.
      A feature, or a measure of EEG or gaze, is the mean over the step's instances in which it is defined. An OPI is
      the expected value for the step as a whole, and a rating is the raters' mean.
      Values have 10 significant digits, and those that fct_holds names are left out.
    config:
      meta: {other_columns: "A metric; dim_metrics gives its unit. NULL if undefined, or if it is not of this profile."}
    data_tests:
      - unique_and_finite:
          name: fct_case_metrics_wide_is_sound
          arguments:
            grain: [case_id, step, profile]
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: surgeon_id, data_type: varchar, description: "Who operated; NULL if unknown."}
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: expertise, data_type: varchar, description: "The case's level of expertise."}
      - name: is_reference
        data_type: boolean
        description: "Whether that level is in statistics.reference_groups, or a senior one where that is unset."
      - name: case_number
        data_type: bigint
        description: "Its place among the surgeon's cases of the procedure, from 1; NULL without a date or case_order."
      - {name: step, data_type: varchar, description: "The step's name, active, whole_recording or whole_case."}
      - name: profile
        data_type: varchar
        description: "The features' grid and filter; as_recorded for OPIs and own metrics; ratings, eeg or gaze."
      - {name: instances, data_type: bigint, description: "The step's instances that were measured (count), or NULL."}
