models:
  - name: fct_data_issues
    description: >
      One row per problem found in the study's files.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_data_issues_is_sound
          arguments: {grain: [severity, file, line, case_id, message], nullable: [line, case_id]}
    columns:
      - name: severity
        data_type: varchar
        description: error kept a case or row out, warning kept values out or needs a look, info was put right.
      - {name: file, data_type: varchar, description: "The file, relative to the study."}
      - {name: line, data_type: bigint, description: "Its line, from 1; NULL if the problem has none."}
      - {name: case_id, data_type: varchar, description: "The case affected, if one."}
      - {name: message, data_type: varchar, description: "The cause, then the remedy."}
      - {name: cause, data_type: varchar, description: "What is wrong."}
      - {name: remedy, data_type: varchar, description: "What to do about it."}
