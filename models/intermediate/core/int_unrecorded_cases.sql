with cases as (
    select
        cases.case_id,
        cases.procedure,
        logs.case_id is not null as has_log,
        avg(has_log::integer) over (partition by cases.procedure) >= 0.5 as is_log_expected
    from {{ ref('stg_study__cases') }} as cases
    left join {{ ref('stg_study__recordings') }} as logs using (case_id)
),

spans as (
    select
        case_id,
        min(start_s) as first_s,
        max(stop_s) as last_s
    from {{ ref('stg_study__annotations') }}
    group by case_id
)

select case_id, procedure, first_s, last_s
from cases
left join spans using (case_id)
-- A case that lost its log would escape the checks of its steps and events that the others face.
where not has_log and (not is_log_expected or list_contains({{ setting('accept', 'json') }}::varchar[], case_id))
