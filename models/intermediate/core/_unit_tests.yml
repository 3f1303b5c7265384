unit_tests:
  - name: a_case_needs_no_log_where_most_of_its_procedure_have_none
    model: int_unrecorded_cases
    given:
      - input: ref('stg_study__cases')
        format: csv
        rows: |
          case_id,procedure
          logged,robot
          lost,robot
          video_1,video
          video_2,video
          video_with_log,video
      - input: ref('stg_study__recordings')
        rows: [{case_id: logged}, {case_id: video_with_log}]
      - input: ref('stg_study__annotations')
        rows: [{case_id: video_1, start_s: 5, stop_s: 20}, {case_id: video_1, start_s: 30, stop_s: 60}]
    expect:
      rows:
        - {case_id: video_1, first_s: 5, last_s: 60}
        - {case_id: video_2, first_s: null, last_s: null}

  - name: a_case_is_left_out_only_without_the_recording_that_it_should_have
    model: int_cases
    given:
      - input: ref('stg_study__cases')
        format: csv
        rows: |
          case_id,surgeon_id,expertise
          logged,S1,
          unreadable,S1,resident
          lost,,
          video,,
          eeg,,
          bad_eeg,,
      - input: ref('stg_study__surgeons')
        rows: [{surgeon_id: S1, expertise: attending}]
      - input: ref('stg_study__recordings')
        rows: [{case_id: logged, file: a.parquet}, {case_id: unreadable}]
      - input: ref('stg_physiology__recordings')
        rows: [{case_id: eeg, store_name: a}, {case_id: eeg}, {case_id: bad_eeg}]
      - input: ref('int_unrecorded_cases')
        rows: [{case_id: video}, {case_id: bad_eeg}]
      - input: ref('stg_study__annotations')
        rows: [{case_id: video}]
    expect:
      format: csv
      rows: |
        case_id,expertise,left_out_reason
        logged,attending,
        unreadable,resident,Its recording is unreadable.
        lost,,"It has no usable file in kinematics/. If it never had one, list it under accept in study.yml."
        video,,
        eeg,,
        bad_eeg,,Its EEG or gaze is unreadable.

  - name: readable_logs_of_nearly_one_rate_share_it
    model: int_recordings
    given:
      - input: ref('stg_study__cases')
        rows: []
      - input: ref('stg_study__recordings')
        format: csv
        rows: |
          case_id,file,interval_s
          at_48_hz,a,0.0208
          at_50_hz,b,0.02
          at_52_hz,c,0.0192
          at_100_hz,d,0.01
          unreadable,,
    expect:
      rows:
        - {case_id: at_48_hz, like_rate_hz: 50}
        - {case_id: at_50_hz, like_rate_hz: 50}
        - {case_id: at_52_hz, like_rate_hz: 50}
        - {case_id: at_100_hz, like_rate_hz: 100}
