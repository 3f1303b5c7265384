unit_tests:
  - name: a_score_is_matched_by_name_or_label_or_has_a_fault
    model: int_checked_ratings
    given:
      - input: ref('int_rating_scales')
        format: sql
        rows: |
          select 'race' as scale, 'needle_driving' as domain, 'Needle driving and tissue trauma' as label,
            1 as min_score, 5 as max_score, 'needle_driving' as subtask
      - input: ref('stg_study__ratings')
        format: csv
        rows: |
          case_id,scale,domain,score
          label,RACE,Needle driving and tissue trauma,5
          high,race,needle driving,6
          twice,race,needle_driving,3
          twice,Race,NeedleDriving,4
          elegance,race,elegance,3
          goals,GOALS,needle_driving,3
    expect:
      format: csv
      rows: |
        case_id,domain,fault
        label,needle_driving,
        high,needle_driving,range
        twice,needle_driving,repeat
        twice,needle_driving,repeat
        elegance,,domain
        goals,,scale

  - name: a_raters_mean_gives_the_level_and_a_half_rounds_up
    model: int_rater_classes
    given:
      - input: ref('int_checked_ratings')
        format: csv
        rows: |
          rater_id,subtask,score,fault
          low,needle_entry,1,
          half,needle_entry,2,
          half,needle_entry,3,
          high,needle_entry,5,
          high,needle_entry,0,range
          other,,3,
    expect:
      rows:
        - {rater_id: low, skill_level: 1}
        - {rater_id: half, skill_level: 2}
        - {rater_id: high, skill_level: 3}
