{# The share of the active time that a step must cover, in the typical case, to stand for the task. #}
{% set covering_share, sole_covering_share = 0.8, 0.5 %}

with cases as (select case_id, procedure from {{ ref('stg_study__cases') }}),

recordings as (select case_id, active_start_s, active_stop_s from {{ ref('int_recordings') }}),

case_steps as (
    select
        case_id,
        procedure,
        step,
        bool_or(source = 'annotation') as is_annotated,
        sum(stop_s - start_s) as total_s,
        sum({{ overlap_s('start_s', 'stop_s', 'active_start_s', 'active_stop_s') }})
        / any_value(active_stop_s - active_start_s) as active_share
    from {{ ref('fct_segments') }}
    inner join cases using (case_id)
    left join recordings using (case_id)
    group by case_id, procedure, step
),

steps as (
    select
        procedure,
        step,
        count(*) as cases,
        bool_or(is_annotated) as is_annotated,
        median(active_share) as active_share,
        sum(total_s) as total_s
    from case_steps
    group by procedure, step
),

judged as (
    select
        *,
        is_annotated
        and 2 * cases > max(cases) over same_procedure
        and coalesce(active_share, 1) >= if(
            countif(is_annotated) over same_procedure = 1, {{ sole_covering_share }}, {{ covering_share }}
        ) as covers_task
    from steps
    window same_procedure as (partition by procedure)
)

select
    procedure,
    step,
    cases,
    is_annotated,
    active_share,
    row_number() over (
        partition by procedure
        order by
            covers_task desc, step = 'active' desc, step = 'whole_recording' desc, total_s desc, step asc
    ) = 1 as is_default
from judged
order by procedure, step
