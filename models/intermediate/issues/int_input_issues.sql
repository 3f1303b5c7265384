-- What shows without computing a metric, so that `opihouse check` finds the same as a build.
with recording_issues as (
    select unnest(issues, recursive := true) from {{ ref('stg_study__recordings') }}
),

cases as (
    select
        cases.*,
        logs.case_id is not null as has_log,
        countif(has_log) over (partition by cases.procedure) as logged_cases
    from {{ ref('stg_study__cases') }} as cases
    left join {{ ref('stg_study__recordings') }} as logs using (case_id)
),

missing_logs as (
    select
        -- Where most cases of the procedure have none, they are measured from their tables.
        if(case_id in (select case_id from {{ ref('int_unrecorded_cases') }}), 'info', 'warning') as severity,
        source_file as file,
        source_line as line,
        case_id,
        format('The case {} has no log in kinematics/, unlike {} of its procedure.', case_id, logged_cases) as cause,
        'Add the log, named after the case. If it never had one, list the case under accept in study.yml.' as remedy
    from cases
    anti join recording_issues using (case_id)
    where not has_log and logged_cases > 0 and not list_contains({{ setting('accept', 'json') }}::varchar[], case_id)
)

select * from {{ ref('stg_study__table_issues') }}
{% for issues in ['recording_issues', 'missing_logs', ref('int_annotation_issues'), ref('int_rating_issues')] %}
    union all by name
    select * from {{ issues }}
{% endfor %}
