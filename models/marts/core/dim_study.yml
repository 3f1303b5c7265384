models:
  - name: dim_study
    description: >
      One row, about the study as a whole.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: dim_study_is_sound
          arguments: {grain: [format_version]}
    columns:
      - name: is_synthetic
        data_type: boolean
        description: True when the data is simulated and says nothing about surgery.
      - {name: format_version, data_type: integer, description: "The version of the warehouse's format."}
      - {name: settings, data_type: varchar, description: "The settings of this build, defaults included, as JSON."}
