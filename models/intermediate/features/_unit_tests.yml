unit_tests:
  - name: a_study_changes_a_profile_or_adds_one_that_starts_from_paper
    model: int_profiles
    overrides:
      macros:
        study_settings: >
          '{"profiles": {"fine": {"lowpass_hz": null}, "ten": {"rate_hz": 10}}}'::json
    given:
      - input: ref('profiles')
        format: csv
        rows: |
          profile,rate_hz,lowpass_hz,min_samples
          paper,1,,100
          fine,30,6,30
    expect:
      format: csv
      rows: |
        profile,rate_hz,lowpass_hz,min_samples
        paper,1,,100
        fine,30,,30
        ten,10,,100

  - name: a_profile_needs_both_hands_and_never_upsamples
    model: int_recording_profiles
    given:
      - input: ref('int_profiles')
        format: sql
        rows: select 'fine' as profile, 30 as rate_hz, 6 as lowpass_hz
      - input: ref('int_recordings')
        rows:
          - &log {case_id: slow_clock, first_s: 0, last_s: 10, rate_hz: 29.97, column_names: [left_x_mm, right_x_mm]}
          - {<<: *log, case_id: slow_log, rate_hz: 25}
          - {<<: *log, case_id: one_hand, column_names: [left_x_mm]}
    expect:
      format: csv
      rows: |
        case_id,sample_count,reason
        slow_clock,301,
        slow_log,301,The recording is sampled more slowly than the profile.
        one_hand,301,The recording does not track both hands.

  - name: a_segment_has_its_samples_on_the_grid_or_a_reason
    model: int_profile_segments
    given:
      - input: ref('int_profiles')
        format: sql
        rows: select 'paper' as profile, 1 as rate_hz, 100 as min_samples
      - input: ref('int_grids')
        rows: [{case_id: c1, profile: paper, first_s: 10, sample_count: 300}]
      - input: ref('int_recordings')
        rows: []
      - input: ref('int_segments')
        format: csv
        rows: |
          case_id,step,start_s,stop_s,recorded_fraction
          c1,just_enough,20,119,1
          c1,brief,20.5,119,1
          c1,overhanging,200,400,0.5
          c1,outside,500,700,0
          no_log,sew,20,200,
    expect:
      format: csv
      rows: |
        step,first_sample,last_sample,reason
        just_enough,10,109,
        brief,11,109,The segment has fewer than 100 samples.
        overhanging,190,299,
        outside,300,299,The segment lies outside the recording.
        sew,0,-1,The case has no readable kinematics.

  - name: a_gap_takes_totals_first_and_a_motionless_hand_has_no_ratios
    model: int_hand_features
    given:
      # Each segment spans 100 intervals.
      - input: ref('int_profile_segments')
        format: sql
        rows: |
          select
              unnest([1, 2, 3, 4]) as work_key, 1 as rate_hz, 1 as recorded_fraction, 0 as first_sample,
              100 as last_sample, []::varchar[] as shifted_tracks
      - input: ref('int_hand_peaks')
        format: sql
        rows: select unnest([1, 2, 3, 4]) as work_key, 'left' as hand, struct_pack(offsets := [5]) as peaks
      - input: ref('int_hand_smoothness')
        format: csv
        rows: |
          work_key,hand
          1,left
          2,left
          3,left
          4,left
      - input: ref('int_hand_statistics')
        format: csv
        rows: |
          work_key,hand,speed_count,speed_mean_mm_s,speed_sd_mm_s
          1,left,99,10,5
          2,left,50,10,5
          3,left,49,10,5
          4,left,100,0,0
    expect:
      format: csv
      rows: |
        work_key,path_length_mm,speed_mean_mm_s,speed_cv
        1,990,10,0.5
        2,,10,0.5
        3,,,
        4,0,0,
