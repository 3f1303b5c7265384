with domains as (
    select distinct
        scale,
        domain,
        min_score,
        max_score,
        subtask,
        {{ name_key('scale') }} as scale_key,
        unnest([{{ name_key('domain') }}, {{ name_key('label') }}]) as domain_key
    from {{ ref('int_rating_scales') }}
),

scales as (
    select distinct scale, scale_key from domains
),

matched as (
    select
        ratings.* exclude (scale, domain),
        ratings.scale as written_scale,
        ratings.domain as written_domain,
        scales.scale,
        domains.domain,
        domains.min_score,
        domains.max_score,
        domains.subtask,
        count(*) over (
            partition by case_id, scales.scale, domains.domain, rater_id, step, start_s
        ) as repeats
    from {{ ref('stg_study__ratings') }} as ratings
    left join scales
        on scales.scale_key = {{ name_key('ratings.scale') }}
    left join domains
        on scales.scale = domains.scale and domains.domain_key = {{ name_key('ratings.domain') }}
)

select
    *,
    case
        when scale is null then 'scale'
        when domain is null then 'domain'
        when score not between min_score and max_score then 'range'
        when repeats > 1 then 'repeat'
    end as fault
from matched
