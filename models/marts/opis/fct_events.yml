models:
  - name: fct_events
    description: >
      One row per event. Where a pedal column has presses of an event, the table's rows for it are not used.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_events_is_sound
          arguments: {grain: [case_id, time_s, event]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: time_s, data_type: double, description: "When it happened, in s on the recording's clock."}
      - {name: event, data_type: varchar, description: "Its name."}
      - {name: source, data_type: varchar, description: "table or pedal."}
