with segments as (select * from {{ ref('int_case_segments') }}),

tracking as (select * from {{ ref('int_tracking_holds') }}),

-- A dead stretch spoils the steps that it touches, and where the work seems to begin and end.
touched as (
    select
        tracking.* exclude (start_s, stop_s),
        segments.step,
        bool_or(
            segments.source != 'annotation'
            or (segments.start_s < tracking.stop_s and segments.stop_s > tracking.start_s)
        ) as is_touched
    from tracking
    inner join segments using (case_id)
    where tracking.start_s is not null
    group by all
),

-- One that spares no step holds the whole case, which a NULL step stands for.
stretches as (
    select
        * exclude (step, is_touched),
        unnest(if(bool_and(is_touched), [null], list(step) filter (where is_touched))) as step
    from touched
    group by case_id, reason, remedy, metrics, is_suspicion
),

tables as (select * from {{ ref('stg_study__table_holds') }}),

holds as (
    select * exclude (start_s, stop_s) from tracking
    where start_s is null
    union all by name
    select * from stretches
    union all by name
    select * exclude (table_name, name) from tables
    where table_name = 'cases'
    union all by name
    select tables.* exclude (table_name, name), coalesce(tables.name, segments.step) as step
    from tables
    left join segments on tables.case_id = segments.case_id and segments.source = 'annotation'
    where tables.table_name = 'annotations' and coalesce(tables.name, segments.step) is not null
    {% for model in ['int_log_end_holds', 'int_step_holds', 'int_event_holds'] %}
        union all by name
        select * from {{ ref(model) }}
    {% endfor %}
),

ratios as (
    select coalesce(list({ 'name': key, 'parts': [value ->> 'numerator', value ->> 'denominator'] }), []) as ratios
    from json_each({{ setting('opis.ratios', 'json') }})
)

select distinct
    case_id,
    step,
    reason,
    remedy || if(is_suspicion, ' If the case is right as it is, list it under accept in study.yml.', '') as remedy,
    case
        when metrics is not null
            then metrics || [ratio.name for ratio in ratios if list_has_any(ratio.parts, metrics)]
    end as metrics,
    is_suspicion
from holds
cross join ratios
where not (is_suspicion and list_contains({{ setting('accept', 'json') }}::varchar[], case_id))
order by case_id, step nulls first, reason
