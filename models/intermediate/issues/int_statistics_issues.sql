{{ config(materialized='ephemeral') }}

with scales as (
    select
        scale,
        string_agg(domain, ', ' order by domain) as domains
    from {{ ref('dim_rating_scales') }}
    group by scale
),

bad_ratings as (
    select * from {{ ref('int_checked_ratings') }}
    where fault is not null
),

stated as (
    {{ stated_targets() }}
),

grouping_columns as (
    select column_name from (describe {{ ref('dim_cases') }})
    union all
    select column_name from (describe {{ ref('dim_surgeons') }})
)

select
    'error' as severity,
    source_file as file,
    source_line as line,
    case_id,
    if(
        fault = 'range',
        format('The score {:g} is outside {}''s range of {:g} to {:g}.', score, scale, min_score, max_score),
        format('Another row also gives this rater''s score for {}.', domain)
    ) || ' It is not used.' as cause,
    if(fault = 'range', 'Correct the score, or empty it if it means not rated.', 'Keep the right one.') as remedy
from bad_ratings
where fault in ('range', 'repeat')

union all

-- One line for each unknown name, however many rows use it.
select
    'error',
    source_file,
    min(source_line),
    null,
    format(
        '{} score(s) are not used, because {}.',
        count(*),
        if(
            fault = 'scale',
            format('"{}" is not a known scale', written_scale),
            format('"{}" is not a domain of {}', min(written_domain), scale)
        )
    ),
    format(
        'Use one of {}, or define the scale under rating_scales in study.yml.',
        coalesce(domains, (select string_agg(known.scale, ', ' order by known.scale) from scales as known))
    )
from bad_ratings
left join scales using (scale)
where fault in ('scale', 'domain')
group by source_file, fault, written_scale, scale, domains, if(fault = 'domain', written_domain, null)

union all

select
    'warning',
    'study.yml',
    null,
    null,
    format('statistics.group_by names "{}", which is not a column of cases or surgeons.', name),
    'Correct the name, or remove it.'
from unnest({{ setting('statistics.group_by', 'json') }}::varchar[]) as named (name)
where name not in (select column_name from grouping_columns)

union all

select
    'warning',
    'study.yml',
    null,
    null,
    format('No case has the value that a target names: {} in step {}, profile {}.', metric, step, profile),
    'Check the procedure, step, profile and metric under statistics.targets.'
from stated
where not exists (
    select 1 from {{ ref('fct_benchmarks') }} as benchmarks
    where
        (benchmarks.step, benchmarks.profile, benchmarks.metric) = (stated.step, stated.profile, stated.metric)
        and (stated.procedure is null or benchmarks.procedure = stated.procedure)
)
