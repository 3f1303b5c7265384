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
