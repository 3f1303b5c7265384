unit_tests:
  - name: a_rated_step_that_is_not_annotated_or_is_a_slip_is_reported
    model: int_rating_issues
    given:
      - input: ref('int_rating_scales')
        format: sql
        rows: select 'gears' as scale, 'autonomy' as domain
      - input: ref('stg_study__cases')
        format: sql
        rows: select unnest(['a', 'b', 'c', 'd', 'e']) as case_id, if(case_id = 'a', 'timed', 'watched') as procedure
      - input: ref('int_case_segments')
        format: sql
        rows: select 'timed' as procedure, 'sew' as step, 'annotation' as source
      - input: ref('int_checked_ratings')
        format: csv
        rows: |
          case_id,step,source_line
          a,sew,1
          a,active,2
          a,,3
          a,sow,4
          b,closure,5
          c,closure,6
          d,closure,7
          e,closrue,8
          e,docking,9
    expect:
      rows:
        - {severity: warning, line: 4, remedy: "If it is misspelt, use one of sew."}
        - {severity: warning, line: 8, remedy: "If it is misspelt, use one of closure."}
