models:
  - name: fct_rater_agreement
    description: >
      One row per procedure, rated step, and domain or RACE subtask.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_rater_agreement_is_sound
          arguments:
            grain: [procedure, step, kind, scale, domain]
            nullable: [procedure, step]
    columns:
      - {name: procedure, data_type: varchar, description: "The operation or task; NULL if not stated."}
      - {name: step, data_type: varchar, description: "The rated step; NULL for the whole case."}
      - name: kind
        data_type: varchar
        description: "score for a domain's scores, skill_class for a subtask's classes."
      - {name: scale, data_type: varchar, description: "The rating scale."}
      - {name: domain, data_type: varchar, description: "The domain or subtask."}
      - name: items
        data_type: bigint
        description: "Cases, steps or instances that two named raters or more scored (count)."
      - {name: raters, data_type: bigint, description: "Their raters (count)."}
      - name: icc
        data_type: double
        description: "ICC(2,1): two-way random, absolute agreement, of one rater (no unit)."
      - {name: icc_ci_low, data_type: double, description: "Lower end of its 95% interval (no unit)."}
      - {name: icc_ci_high, data_type: double, description: "Upper end (no unit)."}
      - {name: icc_average, data_type: double, description: "ICC(2,k): the same, of the raters' mean (no unit)."}
      - {name: icc_average_ci_low, data_type: double, description: "Lower end of its 95% interval (no unit)."}
      - {name: icc_average_ci_high, data_type: double, description: "Upper end (no unit)."}
      - {name: kappa, data_type: double, description: "Fleiss' kappa (no unit)."}
      - {name: kappa_ci_low, data_type: double, description: "Lower end of its 95% interval (no unit)."}
      - {name: kappa_ci_high, data_type: double, description: "Upper end (no unit)."}
      - {name: reason, data_type: varchar, description: "Why the main results are NULL; NULL if they are not."}
