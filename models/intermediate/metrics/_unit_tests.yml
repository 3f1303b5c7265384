unit_tests:
  - name: a_total_needs_every_domain_of_its_procedure
    model: int_rating_values
    given:
      - input: ref('stg_study__cases')
        format: sql
        rows: select * from (values ('a', 'p'), ('b', 'p'), ('c', 'q')) as cases (case_id, procedure)
      - input: ref('int_checked_ratings')
        format: csv
        rows: |
          case_id,scale,domain,score,fault
          a,gears,autonomy,2,
          a,gears,autonomy,3,
          a,gears,efficiency,4,
          b,gears,autonomy,5,
          b,gears,efficiency,9,range
          c,gears,autonomy,1,
    expect:
      format: csv
      rows: |
        case_id,metric,value,is_total_of_one
        a,gears.autonomy,2.5,false
        a,gears.efficiency,4,false
        a,gears,6.5,false
        b,gears.autonomy,5,false
        c,gears.autonomy,1,false
        c,gears,1,true

  - name: a_count_of_fixations_needs_every_instance_and_a_share_does_not
    model: int_physiology_values
    given:
      - input: ref('int_eeg_region_power')
        format: sql
        rows: |
          select 'a' as case_id, 'sew' as step, 'frontal' as region, 'theta' as band,
            unnest([2, 4]::double[]) as power_uv2, null::double as relative_power
      - input: ref('int_gaze_features')
        format: sql
        rows: |
          select 'a' as case_id, 'sew' as step, 0 as start_s, 1 as stop_s, 1 as observed_fraction,
            unnest([7, null]::double[]) as fixation_count, unnest([0.5, null]::double[]) as fixation_share
    expect:
      rows:
        - {metric: eeg_frontal_theta_power_uv2, value: 3}
        - {metric: gaze_fixation_share, value: 0.5}

  - name: each_bad_row_of_own_metrics_has_its_fault
    model: int_own_values
    overrides:
      macros:
        study_settings: >
          '{"metrics": {"age": {}, "loss_ml": {}}}'
        own_metric_rows: |
          select * from (values
            ('a', 'sew', 'sound', '1'), ('a', 'whole_case', 'sound', '2'), ('b', 'sew', 'undefined', null),
            ('a', 'sew', 'twice', '3'), ('a', 'sew', 'twice', null),
            ('z', 'sew', 'stranger', '4'), ('a', 'sow', 'misspelt', '5'), ('a', null, 'unplaced', '6'),
            ('a', 'sew', 'Odd name', '7'), ('a', 'sew', null, '8'),
            ('a', 'sew', 'nan', 'nan'), ('a', 'sew', 'huge', '1e200'), ('a', 'sew', 'text', 'many')
          ) as own (case_id, step, metric, value)
    given:
      - input: ref('stg_study__cases')
        format: sql
        rows: select unnest(['a', 'b']) as case_id, unnest([60, null]) as age, 170 as height, 'cases.csv' as source_file
      - input: ref('stg_study__outcomes')
        format: sql
        rows: select unnest(['a', 'b']) as case_id, unnest(['90', '<50']) as loss_ml, 'outcomes.csv' as source_file
      - input: ref('int_segments')
        format: sql
        rows: select unnest(['a', 'a', 'b']) as case_id, 'sew' as step
      - input: ref('int_physiology_segments')
        format: sql
        rows: select 'b' as case_id, 'sew' as step
    expect:
      format: csv
      rows: |
        kind,metric,written,fault
        own,sound,1,
        own,sound,2,
        own,undefined,,
        own,twice,3,repeat
        own,twice,,repeat
        own,stranger,4,case
        own,misspelt,5,step
        own,unplaced,6,step
        own,Odd name,7,name
        own,,8,name
        own,nan,nan,number
        own,huge,1e200,number
        own,text,many,number
        case_column,age,60,
        outcome,loss_ml,90,text
        outcome,loss_ml,<50,text

  - name: the_catalogue_gives_each_name_to_one_metric_and_pairs_only_hands
    model: int_metrics
    overrides:
      macros:
        study_settings: >
          '{"rating_scales": {"tlx": {}}, "metrics": {
          "age": {"better": "lower"}, "duration_s": {"better": "higher"}, "left_zone_s": {"depends_on_rate": true}}}'
    given:
      - input: ref('int_profiles')
        format: sql
        rows: select 'paper' as profile, 1 as rate_hz, 1 as lowpass_hz, 3 as dwell_speed_mm_s, 50 as synchrony_samples
      - input: ref('feature_metrics')
        rows: [{name: duration_s, per_hand: false, better: lower}]
      - input: ref('physiology_metrics')
        rows: []
      - input: ref('rating_scales')
        rows: [{scale: gears}]
      - input: ref('int_opi_catalogue')
        format: sql
        rows: |
          select unnest(['tool_left_movements', 'left_pedal_count']) as name, unnest(['movements', 'events']) as category
      - input: ref('int_physiology_values')
        format: sql
        rows: select '' as kind, '' as metric where false
      - input: ref('int_rating_values')
        format: sql
        rows: select unnest(['gears', 'tlx']) as scale, scale as metric, null::varchar as domain, false as is_total_of_one
      - input: ref('int_own_values')
        format: csv
        rows: |
          kind,metric
          own,duration_s
          own,step
          own,left_zone_s
          own,right_zone_s
          own,left_alone_s
          outcome,age
          case_column,age
          case_column,left_kidney_ml
          case_column,right_kidney_ml
    expect:
      format: csv
      rows: |
        kind,name,better,other_hand,is_name_taken,rate_dependent_in
        feature,duration_s,lower,,false,[]
        opi,tool_left_movements,,tool_right_movements,false,[]
        opi,left_pedal_count,,,false,[]
        rating,gears,higher,,false,[]
        rating,tlx,,,false,[]
        own,duration_s,higher,,true,[]
        own,step,,,true,[]
        own,left_zone_s,,right_zone_s,false,[as_recorded]
        own,right_zone_s,,left_zone_s,false,[as_recorded]
        own,left_alone_s,,,false,[]
        outcome,age,lower,,false,[]
        case_column,age,lower,,true,[]
        case_column,left_kidney_ml,,,false,[]
        case_column,right_kidney_ml,,,false,[]

  - name: each_hold_keeps_out_only_what_it_casts_doubt_on
    model: int_sound_values
    given:
      - input: ref('int_holds')
        format: sql
        rows: |
          select * from (values
            ('unit', null, null, 'A wrong unit.'), ('step', 'sew', null, 'A lost mark.'),
            ('opi', null, ['clutch_count'], 'A lost event.'), ('who', null, null, 'Two ids.')
          ) as holds (case_id, step, metrics, reason)
      - input: ref('stg_study__table_holds')
        rows: [{table_name: cases, case_id: who, reason: Two ids.}]
      - input: ref('int_opi_values')
        format: sql
        rows: |
          select unnest(['unit', 'opi']) as case_id, 'sew' as step, 'clutch_count' as opi, 1 as instances,
            1e0 as hard_value, 1e0 as expected_value
      - input: ref('int_physiology_values')
        format: sql
        rows: |
          select unnest(['unit', 'step', 'opi', 'who']) as case_id, 'sew' as step, 'eeg' as kind, 'theta' as metric,
            1 as instances, 1e0 as value
      - input: ref('int_rating_values')
        format: sql
        rows: |
          select unnest(['unit', 'step', 'who']) as case_id, null::varchar as step, 'gears' as metric, 1e0 as value,
            false as is_total_of_one
      - input: ref('int_own_values')
        format: csv
        rows: |
          kind,case_id,step,metric,value,fault
          own,unit,sew,zone_s,1,
          own,step,sew,zone_s,1,
          own,step,whole_case,zone_s,1,
          own,step,tie,zone_s,1,
          own,opi,tie,zone_s,1,
          own,sound,sew,zone_s,1,repeat
          own,sound,sew,duration_s,1,
          outcome,unit,whole_case,loss_ml,1,
          outcome,who,whole_case,loss_ml,1,
      - input: ref('int_metrics')
        format: csv
        rows: |
          kind,name,is_name_taken
          rating,gears,false
          own,zone_s,false
          own,duration_s,true
          outcome,loss_ml,false
    expect:
      format: csv
      rows: |
        case_id,step,profile,metric,value
        opi,sew,as_recorded,clutch_count,
        opi,sew,eeg,theta,1
        unit,whole_case,ratings,gears,1
        step,whole_case,ratings,gears,1
        step,tie,as_recorded,zone_s,1
        unit,whole_case,as_recorded,loss_ml,1

  - name: a_feature_that_a_gap_took_from_one_instance_has_no_mean
    model: int_step_features
    given:
      - input: ref('int_profile_segments')
        format: sql
        rows: |
          select 'a' as case_id, 'sew' as step, unnest([0, 10]) as start_s, start_s + 5 as stop_s, 'paper' as profile,
            null::varchar as reason, 1 as recorded_fraction
      - input: ref('int_kinematic_features')
        format: sql
        rows: |
          select 'a' as case_id, 'sew' as step, unnest([0, 10]) as start_s, start_s + 5 as stop_s, 'paper' as profile,
            unnest([1, 0.8]) as observed_fraction, unnest([30, null]) as path_mm, unnest([2, 4]) as speed_mm_s
      - input: ref('int_holds')
        rows: []
    expect:
      rows: [{instances: 2, path_mm: null, speed_mm_s: 3}]
