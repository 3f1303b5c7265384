models:
  - name: fct_model_runs
    description: >
      One row per training run.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_model_runs_is_sound
          arguments:
            grain: [run_id]
    columns:
      - {name: run_id, data_type: varchar, description: "The training run."}
      - {name: format_version, data_type: integer, description: "The version of the stored run's format (no unit)."}
      - {name: kind, data_type: varchar, description: "skill or multimodal."}
      - {name: trained_at, data_type: timestamp, description: "When training ended (UTC)."}
      - {name: label, data_type: varchar, description: "What is predicted."}
      - {name: task, data_type: varchar, description: "classification or regression."}
      - {name: classes, data_type: "varchar[]", description: "The label's classes; NULL for a regression."}
      - name: positive_class
        data_type: varchar
        description: "Of two classes, the one that curves and probabilities are about."
      - {name: procedure, data_type: varchar, description: "The procedure of its cases."}
      - {name: step, data_type: varchar, description: "The step, or several joined by a plus sign."}
      - {name: profile, data_type: varchar, description: "The profile of its kinematic features."}
      - {name: case_count, data_type: integer, description: "Cases trained on (count)."}
      - {name: surgeon_count, data_type: integer, description: "Surgeons trained on (count)."}
      - {name: headline_reason, data_type: varchar, description: "Why the headline uses its validation."}
      - {name: notes, data_type: "varchar[]", description: "What was chosen or left out."}
      - {name: seed, data_type: bigint, description: "The random seed (no unit)."}
      - {name: options, data_type: varchar, description: "The options of the command, as JSON."}
      - {name: versions, data_type: varchar, description: "The versions of the libraries, as JSON."}
      - name: is_stale
        data_type: boolean
        description: "Whether a training case has since been deleted or held, or its features, label or surgeon changed."
      - {name: stale_reason, data_type: varchar, description: "What changed; NULL if nothing did."}
