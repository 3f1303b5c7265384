{{ config(materialized='ephemeral') }}

with scales as (
    select
        scale,
        string_agg(domain, ', ' order by domain) as domains
    from {{ ref('int_rating_scales') }}
    group by scale
),

bad_ratings as (
    select * from {{ ref('int_checked_ratings') }}
    where fault is not null
),

rated as (
    select case_id, procedure, step as name, ratings.source_file, ratings.source_line
    from {{ ref('int_checked_ratings') }} as ratings
    inner join (select case_id, procedure from {{ ref('stg_study__cases') }}) using (case_id)
    where fault is null and step not in ('active', 'whole_recording', '{{ whole_case() }}')
),

rated_names as (select distinct case_id, procedure, name from rated),

annotated as (
    select procedure, list(distinct step order by step) as steps
    from {{ ref('int_case_segments') }}
    where source = 'annotation'
    group by procedure
),

slips as (
    select case_id, name, list(usual_name order by usual_name) as steps
    from ({{ misspellings('rated_names') }})
    group by case_id, name
),

-- A step may be rated without being annotated, so these scores are still used.
stray_steps as (
    select rated.*, coalesce(annotated.steps, slips.steps) as usual_steps
    from rated
    left join annotated on rated.procedure is not distinct from annotated.procedure
    left join slips on rated.case_id = slips.case_id and rated.name = slips.name
    where not list_contains(usual_steps, rated.name)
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
    source_file,
    min(source_line),
    null,
    format('{} score(s) are of "{}", which is not annotated, so it counts as a step of its own.', count(*), name),
    format('If it is misspelt, use one of {}.', array_to_string(usual_steps, ', '))
from stray_steps
group by source_file, name, usual_steps
