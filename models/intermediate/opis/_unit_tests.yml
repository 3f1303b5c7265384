unit_tests:
  - name: a_majority_keeps_an_instance_at_its_median_boundaries
    model: int_annotation_marks
    given:
      - &two_cases
        input: ref('stg_study__cases')
        rows: [{case_id: c1}, {case_id: c2}]
      - input: ref('stg_study__annotations')
        format: csv
        rows: |
          case_id,step,annotator_id,start_s,stop_s
          c1,knot,A,10,20
          c1,knot,B,11,25
          c1,knot,C,15,21
          c1,knot,A,40,50
          c1,knot,C,41,52
          c1,knot,C,80,90
    expect:
      format: csv
      rows: |
        annotator,start_s,consensus_start_s,consensus_stop_s,is_kept
        A,10,11,21,true
        B,11,11,21,true
        C,15,11,21,true
        A,40,40.5,51,true
        C,41,40.5,51,true
        C,80,80,90,false

  - name: the_lead_annotator_settles_a_tie_and_a_step_without_a_majority
    model: int_annotation_marks
    given:
      - *two_cases
      - input: ref('stg_study__annotations')
        format: csv
        rows: |
          case_id,step,annotator_id,start_s,stop_s
          c1,knot,A,10,20
          c1,knot,B,90,100
          c2,knot,A,10,20
          c2,knot,B,50,60
          c2,knot,C,90,100
    expect:
      format: csv
      rows: |
        case_id,annotator,is_kept
        c1,A,true
        c1,B,false
        c2,A,true
        c2,B,false
        c2,C,false

  - name: only_an_annotator_who_uses_a_step_elsewhere_votes_against_it
    model: int_annotation_marks
    given:
      - *two_cases
      - input: ref('stg_study__annotations')
        format: csv
        rows: |
          case_id,step,annotator_id,start_s,stop_s
          c1,knot,A,10,20
          c1,knot,B,10,20
          c2,sew,A,30,60
          c2,sew,B,30,60
          c2,sew,C,30,60
          c2,knot,C,10,20
          c2,only_by_c,C,70,80
    expect:
      format: csv
      rows: |
        case_id,step,voter_count,is_kept
        c1,knot,2,true
        c1,knot,2,true
        c2,sew,3,true
        c2,sew,3,true
        c2,sew,3,true
        c2,knot,3,false
        c2,only_by_c,1,true

  - name: sigma_is_estimated_without_blunders_or_pooled_or_the_default
    model: int_boundary_sigmas
    given:
      - input: ref('int_recordings')
        rows: []
      - input: ref('int_annotation_marks')
        format: sql
        # B's starts of sew are late by these gaps, of which three are blunders, and B's stops by 2 s.
        rows: |
          with gaps as (select unnest([1, 1, 1, 1, 2, 2, 2, 60, 60, 60]) as gap_s, unnest(range(10)) as number)
          select *, 'c1' as case_id, 100 as consensus_start_s, 200 as consensus_stop_s
          from (
              select 'p', 'sew', number, 2, 'A', 100, 200 from gaps
              union all select 'p', 'sew', number, 2, 'B', 100 + gap_s, 202 from gaps
              union all select 'p', 'tie', 0, 2, 'A', 100, 200
              union all select 'p', 'tie', 0, 2, 'B', 101, 209
              union all select 'other', 'cut', 0, 1, 'A', 100, 200
          ) as marks (procedure, step, match_number, annotator_count, annotator, start_s, stop_s)
    expect:
      format: csv
      rows: |
        step,boundary,sigma_s,source,replicate_count
        sew,start,1.0484,estimated,10
        sew,stop,2.0968,estimated,10
        tie,start,1.0484,pooled,11
        tie,stop,2.0968,pooled,11
        cut,start,2,default,
        cut,stop,2,default,

  - name: sigma_ignores_a_wild_annotator_and_the_recordings_edge
    model: int_boundary_sigmas
    given:
      - input: ref('int_recordings')
        rows: [{case_id: c1, first_s: 0, last_s: 900}]
      - input: ref('int_annotation_marks')
        format: sql
        rows: |
          select
              *, 'c1' as case_id, 'p' as procedure, 'sew' as step, 3 as annotator_count,
              0 as start_s, 0 as consensus_start_s, 201 as consensus_stop_s
          from (values ('A', 200), ('B', 201), ('C', 400)) as marks (annotator, stop_s)
          cross join range(5) as instances (match_number)
    expect:
      rows:
        - {boundary: start, sigma_s: 1.0484, source: pooled, replicate_count: 10}
        - {boundary: stop, sigma_s: 1.0484, source: estimated, replicate_count: 10}

  - name: a_case_has_its_consensus_its_whole_recording_and_one_active_step
    model: int_case_segments
    given:
      - input: ref('int_recordings')
        format: csv
        rows: |
          case_id,first_s,last_s,active_start_s,active_stop_s
          plain,0,100,5,95
          own_active,0,100,5,95
          motionless,0,100,,
      - input: ref('int_annotation_marks')
        format: csv
        rows: |
          case_id,step,consensus_start_s,consensus_stop_s,is_kept
          plain,sew,10,20,true
          plain,sew,10,20,true
          plain,sew,50,60,false
          own_active,active,30,70,true
    expect:
      format: csv
      rows: |
        case_id,step,source,start_s,stop_s
        plain,sew,annotation,10,20
        plain,active,movement,5,95
        plain,whole_recording,recording,0,100
        own_active,active,annotation,30,70
        own_active,whole_recording,recording,0,100
        motionless,whole_recording,recording,0,100

  - name: a_boundary_is_certain_at_an_edge_and_otherwise_has_the_stated_or_estimated_sigma
    model: int_segments
    given:
      - input: ref('int_recordings')
        rows: [{case_id: c1, first_s: 0, last_s: 100, interval_s: 0}]
      - input: ref('stg_physiology__recordings')
        format: csv
        rows: |
          case_id,signal,store_name,start_s,stop_s
          c1,eeg,a,3,300
          no_log,eeg,b,3,300
          no_log,gaze,c,1,200
      - input: ref('int_boundary_sigmas')
        format: csv
        rows: |
          step,boundary,sigma_s,source
          sew,start,1,estimated
          sew,stop,3,pooled
      - input: ref('int_case_segments')
        format: csv
        rows: |
          case_id,step,source,start_s,stop_s,stated_sigma_s
          c1,active,movement,5,95,
          c1,sew,annotation,0,15,
          c1,sew,annotation,20,34,
          c1,sew,annotation,40,50,0.5
          c1,sew,annotation,90,130,
    expect:
      format: csv
      rows: |
        step,start_s,instance_number,start_sigma_s,start_sigma_source,stop_sigma_s,is_short
        active,5,1,0,movement,0,false
        sew,0,1,0,recording_edge,3,false
        sew,20,2,1,estimated,3,true
        sew,40,3,0.5,annotation,0.5,false
        sew,90,4,1,estimated,0,false
        whole_recording,3,1,0,recording_edge,0,false

  - name: a_mark_is_gross_beyond_both_ten_seconds_and_five_sigmas
    model: int_annotations
    given:
      - input: ref('int_boundary_sigmas')
        rows: [{step: sew, boundary: start, sigma_s: 1}, {step: blurred, boundary: start, sigma_s: 4}]
      - input: ref('int_annotation_marks')
        format: csv
        rows: |
          case_id,step,start_s,consensus_start_s,is_kept,annotator_count,spread_factor
          near,sew,109,100,true,3,1
          far,sew,89,100,true,3,1
          far_for_a_pair,sew,106,100,true,2,2
          within_sigmas,blurred,115,100,true,3,1
          alone,sew,100,100,true,1,1
    expect:
      format: csv
      rows: |
        case_id,start_offset_s,start_is_gross
        near,9,false
        far,-11,true
        far_for_a_pair,6,true
        within_sigmas,15,false
        alone,,false

  - name: gross_extra_and_missed_marks_are_each_flagged_once
    model: int_annotation_flags
    given:
      - input: ref('int_annotations')
        format: sql
        rows: |
          select
              *, 'c1' as case_id, 'sew' as step, 'annotations.csv' as source_file, 2 as source_line,
              start_s + 10 as stop_s, false as start_is_gross, 0 as start_offset_s, 0 as stop_offset_s
          from (values ('A', 10, 10, false), ('B', 11, 10, true), ('B', 80, null, false))
              as marks (annotator_id, start_s, segment_start_s, stop_is_gross)
      - input: ref('int_annotation_marks')
        rows:
          - {consensus_start_s: 10, is_kept: true, absent_voters: [C]}
          - {consensus_start_s: 10, is_kept: true, absent_voters: [C]}
          - {consensus_start_s: 80, is_kept: false, absent_voters: [A, C]}
    expect:
      rows:
        - {annotator_id: B, kind: stop, start_s: 11}
        - {annotator_id: B, kind: extra, start_s: 80}
        - {annotator_id: C, kind: missed, start_s: 10}

  - name: a_pedal_overrules_the_tables_rows_of_its_event
    model: int_events
    given:
      - input: ref('int_recordings')
        rows: [{case_id: c1, events: [{time_s: 30, event: clutch}]}]
      - input: ref('stg_study__events')
        format: csv
        rows: |
          case_id,time_s,event
          c1,29,clutch
          c1,40,cut
          c2,29,clutch
    expect:
      format: csv
      rows: |
        case_id,time_s,event,source
        c1,30,clutch,pedal
        c1,40,cut,table
        c2,29,clutch,table

  - name: an_event_log_may_outlast_its_recording_but_not_be_shifted_from_it
    model: int_event_logs
    given:
      - input: ref('int_recordings')
        rows:
          - &log {case_id: shifted, first_s: 0, last_s: 100, interval_s: 1, logged_events: [], events: []}
          - {<<: *log, case_id: outlasting}
          - {<<: *log, case_id: two_clocks}
          - {<<: *log, case_id: pedals, logged_events: [clutch, cut], events: [{event: clutch}]}
      - input: ref('stg_study__events')
        format: csv
        rows: |
          case_id,time_s,event
          shifted,50,cut
          shifted,90,cut
          shifted,130,cut
          outlasting,10,cut
          outlasting,90,cut
          outlasting,130,cut
          two_clocks,10,clutch
          two_clocks,20,clutch
          two_clocks,15000,cut
          pedals,10,clutch
          pedals,20,cut
    expect:
      rows:
        - &sound {case_id: outlasting, is_on_clock: true, off_clock_names: [], overruled_names: [], silent_pedals: []}
        - {<<: *sound, case_id: shifted, is_on_clock: false}
        - {<<: *sound, case_id: two_clocks, off_clock_names: [cut]}
        - {<<: *sound, case_id: pedals, overruled_names: [clutch], silent_pedals: [cut]}
