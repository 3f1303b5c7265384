{% set wanted = ['case_id', 'step', 'metric', 'value'] %}
{# Every pair of a step's metrics is correlated, so a name made from a case or a time would stall the build. #}
{% set most_metrics = 300 %}
{# Beyond this, a variance overflows. #}
{% set largest = '1e100' %}

with modelled as ({{ own_metric_rows() }}),

-- With every wanted column, so that a missing one reaches the check below rather than DuckDB's binder.
shaped as (
    select * from modelled
    union all by name
    select
        {%- for name in wanted %}
            null as {{ name }},
        {%- endfor %}
    where false
),

shape as (
    select
        case
            when not list_has_all(list(lower(column_name)), {{ wanted }})
                then 'must return {{ wanted | join(", ") }}, but returns ' || string_agg(column_name, ', ') || '.'
            when (select count(distinct metric) from shaped) > {{ most_metrics }}
                then 'returns over {{ most_metrics }} metrics. Give each the same name in every case.'
        end as problem
    from (describe modelled) -- noqa: AL01
),

table_cells as (
    {% for kind, model in [('case_column', 'stg_study__cases'), ('outcome', 'stg_study__outcomes')] %}
        select '{{ kind }}' as kind, for_case as case_id, '{{ whole_case() }}' as step, metric, written, source_file
        -- The copy of case_id leaves something to unpivot in a table without other columns.
        from (select case_id as for_case, columns(*)::varchar from {{ ref(model) }})
        unpivot (written for metric in (columns(* exclude (for_case, source_file))))
        where metric in (select name from ({{ stated_metrics() }}))
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

given as (
    select 'own' as kind, case_id::varchar, step::varchar, metric::varchar, value::varchar, 'models/own_metrics.sql'
    from shaped
    where (select if(problem is null, true, error('models/own_metrics.sql ' || problem)) from shape)
    union all
    select * from table_cells
),

steps as (
    select case_id, step from {{ ref('int_segments') }}
    union distinct
    select case_id, step from {{ ref('int_physiology_segments') }}
    union distinct
    select case_id, '{{ whole_case() }}' from {{ ref('stg_study__cases') }}
)

select
    cells.*,
    try_cast(written as double) as value,
    case
        when not coalesce(regexp_full_match(metric, '[\p{Ll}\p{Lo}\p{Lm}\pN_]+'), false) then 'name'
        when known.case_id is null then 'case'
        when steps.step is null then 'step'
        when count(*) over (partition by kind, cells.case_id, cells.step, metric) > 1 then 'repeat'
        -- Leaving out only a column's "<50" would raise its mean.
        when kind != 'own' and bool_or(value is null) over (partition by kind, metric) then 'text'
        when written is not null and not coalesce(abs(value) < {{ largest }}, false) then 'number'
    end as fault
from given as cells (kind, case_id, step, metric, written, source_file)
left join (select case_id from {{ ref('stg_study__cases') }}) as known on cells.case_id = known.case_id
left join steps on cells.case_id = steps.case_id and cells.step = steps.step
