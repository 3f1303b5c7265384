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

unit_tests:
  - name: a_run_is_stale_while_what_it_read_is_changed_held_or_gone
    model: fct_model_runs
    given:
      - input: ref('stg_results__runs')
        format: sql
        rows: |
          select unnest(['same', 'changed', 'renamed', 'held', 'deleted']) as run_id,
            null as kind, null as trained_at, null as label, null as task, null as classes, null as positive_class,
            null as procedure, null as step, null as profile, null as case_count, null as surgeon_count,
            null as headline_reason, null as notes, null as seed, null as options, null as versions,
            null as format_version
      - input: ref('stg_results__inputs')
        format: sql
        rows: |
          from (values
            ('same', 'a', 'dim_cases', 'rating', null, null, null::double, '17'),
            ('same', 'a', 'dim_cases', 'dominant_hand', null, null, null, null),
            ('same', 'a', 'fct_case_metrics', 'path_mm', 'knot', 'fine', 100.00000000001, null),
            ('same', 'b', 'fct_case_metrics', 'path_mm', 'knot', 'fine', 50, null),
            ('changed', 'a', 'fct_case_metrics', 'path_mm', 'knot', 'fine', 100.001, null),
            ('changed', 'a', 'fct_case_metrics', 'vanished', 'knot', 'fine', 1, null),
            ('changed', 'b', 'dim_cases', 'appeared', null, null, null, null),
            ('renamed', 'a', 'dim_cases', 'surgeon_id', null, null, null, '7'),
            ('held', 'b', 'fct_case_metrics', 'jerk', 'knot', 'fine', 3, null),
            ('held', 'c', 'dim_cases', 'rating', null, null, null, '17'),
            ('deleted', 'd', 'dim_cases', 'rating', null, null, null, '17')
          ) as inputs (run_id, case_id, source, name, step, profile, number, text)
      - input: ref('fct_trainable_values')
        format: csv
        rows: |
          case_id,source,name,step,profile,number,text
          a,dim_cases,rating,,,,17.0
          a,dim_cases,surgeon_id,,,,07
          a,fct_case_metrics,path_mm,knot,fine,100,
          a,fct_case_metrics,path_mm,knot,paper,90,
          b,fct_case_metrics,path_mm,knot,fine,50,
          b,dim_cases,appeared,,,,yes
      - input: ref('fct_holds')
        format: sql
        rows: |
          from (values ('a', 'other_step', null), ('b', null, ['jerk']), ('c', null, null), ('d', null, null))
          as holds (case_id, step, metrics)
      - input: ref('int_recorded_cases')
        format: sql
        rows: select unnest(['a', 'b', 'c', 'new']) as case_id
    expect:
      rows:
        - {run_id: same, is_stale: false, stale_reason: null}
        - {run_id: changed, is_stale: true, stale_reason: "Training cases changed: 2 (appeared, path_mm, vanished)."}
        - {run_id: renamed, is_stale: true, stale_reason: "Training cases changed: 1 (surgeon_id)."}
        - {run_id: held, is_stale: true, stale_reason: "Training cases now held: 2."}
        - {run_id: deleted, is_stale: true, stale_reason: "Training cases deleted: 1."}
