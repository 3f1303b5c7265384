{{ config(materialized='ephemeral') }}
{% set stated_groups = setting('statistics.reference_groups', 'json') ~ '::varchar[]' %}

with stated as (
    {{ stated_targets() }}
),

grouping_columns as (
    select column_name from (describe {{ ref('int_cases') }})
    union all
    select column_name from (describe {{ ref('int_surgeons') }})
),

measured as (
    select distinct
        case_id,
        surgeon_id,
        procedure,
        case_number
    from {{ ref('int_case_metrics') }}
    where surgeon_id is not null
),

-- From every case, since a reference whose values are all held is no fault of the setting.
levels as (
    select
        {{ stated_groups }} as reference_groups,
        string_agg(distinct '"' || expertise || '"', ', ' order by '"' || expertise || '"') as found,
        bool_or(is_reference_level(expertise, {{ stated_groups }})) as has_reference,
        count(distinct surgeon_id) > {{ setting('statistics.min_reference_surgeons') }}
        and count(*) > {{ setting('statistics.min_reference_cases') }} as is_large_enough
    from {{ ref('int_cases') }}
    where surgeon_id is not null
),

of_settings as (
    select
        format('statistics.group_by names "{}", which is not a column of cases or surgeons.', name) as cause,
        'Correct the name, or remove it.' as remedy
    from unnest({{ setting('statistics.group_by', 'json') }}::varchar[]) as named (name)
    where name not in (select column_name from grouping_columns)

    union all

    select
        format(
            'No case has the value that a target names: {} in step {}, profile {}{}.',
            metric, step, profile, coalesce(printf(', at %g Hz', rate_hz), '')
        ),
        'Check the procedure, step, profile, metric and rate_hz under statistics.targets.'
    from stated
    anti join {{ ref('int_benchmarks') }} as benchmarks on {{ is_target_of('stated', 'benchmarks') }}

    union all

    select
        format(
            'The target for {} in step {} is not used, because the metric depends on the recording''s rate and '
            || 'the recordings have several.',
            metric, step
        ),
        'Give it a rate_hz under statistics.targets, with one target for each rate.'
    from stated
    semi join {{ ref('int_benchmarks') }} as benchmarks
        on {{ is_target_of('stated', 'benchmarks') }} and benchmarks.target is null

    union all

    select
        'There is no reference group, and so no benchmark, because ' || case
            when found is null then 'no surgeon or case has an expertise.'
            when reference_groups is null then format('none of the levels of expertise ({}) is known as senior.', found)
            else format('statistics.reference_groups names none of the levels of expertise ({}).', found)
        end,
        if(found is null, 'Add an expertise column to surgeons, and name', 'Name')
        || ' the levels that set the standard under statistics.reference_groups, or set it to [] to do without.'
    from levels
    where
        not has_reference
        and reference_groups is distinct from []
        and (found is not null or is_large_enough)
        and exists (select 1 from measured)
)

select 'warning' as severity, 'study.yml' as file, null::bigint as line, null::varchar as case_id, * from of_settings

union all

-- A surgeon with no case in order has the pattern order_unknown, and all their cases count as recent.
select
    'warning',
    cases.source_file,
    cases.source_line,
    measured.case_id,
    format(
        'The case has no {0}, so it is not on the learning curve of {1}, nor known to be among their latest cases.',
        if(cases.performed_on is null, 'date', 'case_order'), measured.surgeon_id
    ),
    if(
        cases.performed_on is null,
        'Give it a performed_on date, or give all of this surgeon''s cases of the procedure a case_order.',
        'Give it a case_order, or give all of this surgeon''s cases of the procedure a performed_on date.'
    )
from measured
inner join {{ ref('stg_study__cases') }} as cases on measured.case_id = cases.case_id
qualify
    measured.case_number is null
    and count(measured.case_number) over (partition by measured.surgeon_id, measured.procedure) > 0
