# Each case is named after its fault, or after what is odd about it though it is sound.
unit_tests:
  - name: dead_doubled_and_copied_tracks_are_held
    model: int_tracking_holds
    given:
      - input: ref('int_recordings')
        rows:
          - &tracked
            case_id: plain
            procedure: sewing
            first_s: 0
            last_s: 100
            interval_s: 0.02
            active_start_s: 5
            brisk_speed_mm_s: 50
            tracks:
              - &left {track: left, kind: hand, dead_axes: 0, extent_mm: 100, reach_mm: 300}
              - &tool_a {track: tool_a, kind: tool, dead_axes: 0, extent_mm: 40, reach_mm: 100}
              - &tool_b {<<: *tool_a, track: tool_b}
            stalls: []
            signals: [{signal: grip, is_stuck: false}]
          - {<<: *tracked, case_id: frozen, stalls: [{track: left, start_s: 40, stop_s: 90, could_be_rest: false}]}
          - {<<: *tracked, case_id: unused_arm, stalls: [{track: tool_c, start_s: 5, stop_s: 95, could_be_rest: false}]}
          - {<<: *tracked, case_id: no_depth, tracks: [{<<: *left, dead_axes: 1}, *tool_a, *tool_b]}
          - {<<: *tracked, case_id: stuck_grip, signals: [{signal: grip, is_stuck: true}]}
          - {<<: *tracked, case_id: mirrored, twins: [[left, right]]}
          - {<<: *tracked, case_id: original, landmarks: [a, b, c, d, e]}
          - {<<: *tracked, case_id: copy, landmarks: [a, b, c]}
          - {<<: *tracked, case_id: alike_by_chance, landmarks: [d, e]}
          - {<<: *tracked, case_id: one_tool, tracks: [*left, *tool_a]}
          - {<<: *tracked, case_id: motionless, active_start_s: null}
    expect:
      format: csv
      rows: |
        case_id,start_s,stop_s
        frozen,40,90
        no_depth,,
        stuck_grip,,
        mirrored,,
        original,,
        copy,,
        one_tool,,
        motionless,,

  - name: a_wrong_unit_or_clock_is_held_but_another_style_or_robot_is_not
    model: int_tracking_holds
    given:
      - input: ref('int_recordings')
        rows:
          - *tracked
          - {<<: *tracked, case_id: compact, tracks: [{<<: *left, extent_mm: 20}]}
          - {<<: *tracked, case_id: centimetres, tracks: [{<<: *left, extent_mm: 10, reach_mm: 30}]}
          - {<<: *tracked, case_id: slow_surgeon, last_s: 900}
          - {<<: *tracked, case_id: slow_robot, interval_s: 1}
          - {<<: *tracked, case_id: frames, last_s: 5000, interval_s: 1}
          - {<<: *tracked, case_id: fast_robot, interval_s: 0.005}
          - {<<: *tracked, case_id: hurried, last_s: 25, interval_s: 0.005, brisk_speed_mm_s: 200}
    expect:
      rows: [{case_id: centimetres}, {case_id: frames}, {case_id: hurried}]

  - name: a_log_of_part_of_the_work_holds_the_steps_that_depend_on_its_ends
    model: int_log_end_holds
    given:
      - input: ref('int_recordings')
        format: csv
        rows: |
          case_id,first_s,last_s,live_start_s,live_stop_s,active_start_s,active_stop_s,interval_s,is_broken_off,unseen_ends_s
          plain,0,120,0,120,10,110,0.02,false,0
          quick,0,50,0,50,10,40,0.02,false,0
          stopped_promptly,0,110,0,110,10,110,0.02,false,0
          cut_short,0,40,0,40,10,40,0.02,false,0
          broken_off,0,112,0,112,10,110,0.02,true,0
          broken_off_early,0,90,0,90,10,80,0.02,true,0
          overrun,0,120,0,120,10,110,0.02,false,0
          late_tracking,0,120,0,120,10,110,0.02,false,8
      - input: ref('int_case_segments')
        format: sql
        rows: |
          select unnest([
              'plain', 'quick', 'stopped_promptly', 'cut_short', 'broken_off_early', 'overrun', 'late_tracking'
          ]) as case_id, 'active' as step, 'movement' as source, 10 as start_s, 40 as stop_s
          union all values
              ('cut_short', 'sew', 'annotation', 10, 30),
              ('broken_off', 'sew', 'annotation', 10, 50),
              ('broken_off', 'tie', 'annotation', 60, 110),
              ('overrun', 'sew', 'annotation', 10, 140)
    expect:
      format: csv
      rows: |
        case_id,step,is_suspicion
        cut_short,active,true
        broken_off,tie,false
        broken_off_early,active,true
        overrun,active,true
        late_tracking,active,true

  - name: a_step_in_the_wrong_unit_or_place_is_held
    model: int_step_holds
    given:
      - input: ref('int_annotation_marks')
        rows: []
      - input: ref('int_recordings')
        format: sql
        rows: |
          select *, 0 as first_s, 120 as last_s, 0.02 as interval_s, 0 as live_start_s, 10 as active_start_s
          from (
              select unnest(['plain_1', 'plain_2', 'plain_3', 'minutes', 'overhanging', 'half_covered']), 120, 110
              union all values ('frozen', 90, 90), ('idle', 120, 60)
          ) as logs (case_id, live_stop_s, active_stop_s)
      - input: ref('int_case_segments')
        format: csv
        rows: |
          case_id,step,source,start_s,stop_s
          plain_1,sew,annotation,10,110
          plain_2,sew,annotation,10,110
          plain_3,sew,annotation,12,108
          unlogged_frames,sew,annotation,300,3300
          minutes,tie,annotation,0.2,1.8
          overhanging,cut,annotation,10,150
          frozen,sew,annotation,10,110
          half_covered,sew,annotation,10,50
          idle,sew,annotation,10,110
    expect:
      format: csv
      rows: |
        case_id,step,is_suspicion
        unlogged_frames,sew,true
        minutes,tie,true
        overhanging,cut,false
        frozen,sew,true
        half_covered,sew,true
        idle,sew,true
        idle,active,true
        idle,whole_recording,true

  - name: a_step_is_held_if_it_is_misspelt_or_no_majority_agrees_on_it
    model: int_step_holds
    given:
      - input: ref('int_recordings')
        rows: []
      - input: ref('int_case_segments')
        format: csv
        rows: |
          case_id,step,source,start_s,stop_s
          far_apart,suturing,annotation,0,100
          one_wild_annotator,suturing,annotation,0,100
          sides,suturing,annotation,0,100
          slip,sutruing,annotation,0,100
          sides,colon_lt,annotation,0,100
          far_apart,colon_lt,annotation,0,100
          slip,colon_lt,annotation,0,100
          sides,colon_rt,annotation,0,100
      - input: ref('int_annotation_marks')
        rows:
          - &mark
            {case_id: far_apart, step: suturing, annotator: A, start_s: 0, stop_s: 85, voters: [A, B], spread_factor: 2,
             consensus_start_s: 0, consensus_stop_s: 100, is_kept: true}
          - {<<: *mark, annotator: B, stop_s: 115}
          - &third {<<: *mark, case_id: one_wild_annotator, voters: [A, B, C], spread_factor: 1, stop_s: 40}
          - {<<: *third, annotator: B, stop_s: 100}
          - {<<: *third, annotator: C, stop_s: 102}
    expect:
      rows:
        - {case_id: far_apart, step: suturing}
        - {case_id: slip, step: sutruing}
        - {case_id: slip, step: suturing}

  - name: events_that_are_mistimed_misspelt_or_lost_hold_their_counts
    model: int_event_holds
    given:
      - input: ref('int_recordings')
        rows:
          - &logged {case_id: plain, procedure: sewing, first_s: 0, last_s: 600, events: []}
          - {<<: *logged, case_id: minutes}
          - {<<: *logged, case_id: one_early}
          - {<<: *logged, case_id: plural}
      - input: ref('int_unrecorded_cases')
        rows: [{case_id: milliseconds, procedure: video, first_s: 20, last_s: 60}]
      - input: ref('stg_study__table_holds')
        rows:
          - {case_id: lost_row, table_name: events, name: cut, is_suspicion: false}
          - {case_id: lost_step, table_name: annotations, name: sew, is_suspicion: false}
      - input: ref('stg_study__events')
        format: csv
        rows: |
          case_id,time_s,event
          plain,400,cut
          minutes,2,cut
          minutes,5,cut
          minutes,8,cut
          one_early,3,cut
          one_early,500,clip
          plural,400,cuts
          milliseconds,30000,cut
    expect:
      rows:
        - {case_id: minutes, metrics: [cut_count, cut_per_min], is_suspicion: true}
        - {case_id: milliseconds, metrics: [cut_count, cut_per_min], is_suspicion: true}
        - {case_id: plural, metrics: [cuts_count, cuts_per_min, cut_count, cut_per_min], is_suspicion: true}
        - {case_id: lost_row, metrics: [cut_count, cut_per_min], is_suspicion: false}

  - name: a_dead_stretch_or_a_lost_row_holds_only_the_steps_that_it_may_touch
    model: int_holds
    given:
      - input: ref('int_case_segments')
        format: csv
        rows: |
          case_id,step,source,start_s,stop_s
          dead_in_tie,whole_recording,recording,0,120
          dead_in_tie,active,movement,40,110
          dead_in_tie,tie,annotation,10,30
          dead_in_tie,sew,annotation,60,100
          dead_throughout,whole_recording,recording,0,120
          dead_throughout,sew,annotation,60,100
          nameless_row,whole_recording,recording,0,120
          nameless_row,sew,annotation,60,100
      - input: ref('int_tracking_holds')
        format: sql
        rows: |
          select *, null as reason, null as remedy, null::varchar[] as metrics, true as is_suspicion
          from (values ('dead_in_tie', 5, 35), ('dead_throughout', 5, 115)) as holds (case_id, start_s, stop_s)
      - input: ref('stg_study__table_holds')
        rows: [{case_id: nameless_row, table_name: annotations, is_suspicion: false}]
      - &no_log_end_holds {input: ref('int_log_end_holds'), format: sql, rows: &no_holds select null as case_id limit 0}
      - &no_step_holds {input: ref('int_step_holds'), format: sql, rows: *no_holds}
      - {input: ref('int_event_holds'), format: sql, rows: *no_holds}
    expect:
      format: csv
      rows: |
        case_id,step
        dead_in_tie,whole_recording
        dead_in_tie,active
        dead_in_tie,tie
        dead_throughout,
        nameless_row,sew

  - name: accept_lifts_only_a_suspicion_and_a_ratio_is_held_with_its_part
    model: int_holds
    overrides:
      macros:
        study_settings: >
          '{"accept": ["accepted"], "opis": {"ratios": {"cut_ratio": {"numerator": "cut_count"}}}}'::json
    given:
      - {input: ref('int_case_segments'), rows: []}
      - input: ref('int_tracking_holds')
        format: sql
        rows: |
          select
              '' as case_id, 0 as start_s, 0 as stop_s, '' as reason, '' as remedy, [''] as metrics,
              true as is_suspicion
          limit 0
      - {input: ref('stg_study__table_holds'), rows: []}
      - *no_log_end_holds
      - *no_step_holds
      - input: ref('int_event_holds')
        format: sql
        rows: |
          select * from (
              values
                  ('accepted', 'mistimed', ['clip_count'], true),
                  ('accepted', 'lost', ['cut_count'], false),
                  ('other', 'mistimed', ['clip_count'], true)
          ) as holds (case_id, reason, metrics, is_suspicion)
    expect:
      rows:
        - {case_id: accepted, reason: lost, metrics: [cut_count, cut_ratio]}
        - {case_id: other, reason: mistimed, metrics: [clip_count]}
