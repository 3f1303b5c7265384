models:
  - name: fct_skill_classes
    description: >
      One row per RACE subtask and rated case, step or instance: the class that most raters' scores give.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_skill_classes_is_sound
          arguments:
            grain: [case_id, subtask, step, start_s]
            nullable: [step, start_s]
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: subtask, data_type: varchar, description: "needle_entry or needle_driving."}
      - {name: step, data_type: varchar, description: "The rated step; NULL for the whole case."}
      - name: start_s
        data_type: double
        description: "When the rated instance starts (s); NULL if the rating is of no one instance."
      - {name: raters, data_type: bigint, description: "Raters who scored it (count)."}
      - {name: votes, data_type: bigint, description: "Those who gave this class (count)."}
      - name: is_tie
        data_type: boolean
        description: "Whether classes tied. Of three the middle one wins, and of two the lower."
      - {name: skill_level, data_type: integer, description: "1, 2 or 3, in the order of skill_class."}
      - {name: skill_class, data_type: varchar, description: "inexperienced, competent or experienced."}

unit_tests:
  - name: the_majority_wins_and_a_tie_goes_to_the_middle_or_the_lower_level
    model: fct_skill_classes
    given:
      - input: ref('int_rater_classes')
        format: sql
        rows: |
          select case_id, 'needle_entry' as subtask, null::varchar as step, null::double as start_s,
            unnest(levels) as skill_level
          from (values ('majority', [3, 3, 1]), ('two', [3, 2]), ('three', [1, 2, 3])) as votes (case_id, levels)
    expect:
      rows:
        - {case_id: majority, skill_class: experienced, is_tie: false}
        - {case_id: two, skill_class: competent, is_tie: true}
        - {case_id: three, skill_class: competent, is_tie: true}
