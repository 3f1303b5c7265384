{{ config(materialized='ephemeral') }}

with domain_scores as (
    select case_id, step, scale, domain, avg(score order by score) as score
    from {{ ref('int_checked_ratings') }}
    where fault is null
    group by all
),

among_domains as (
    select
        domain_scores.*,
        count(distinct domain) over (partition by procedure, step, scale) as domains
    from domain_scores
    inner join (select case_id, procedure from {{ ref('stg_study__cases') }}) using (case_id)
),

scale_totals as (
    select case_id, step, scale, domains, sum(score order by domain) as score
    from among_domains
    group by case_id, step, scale, domains
    -- A total that lacks a domain would pass for a poor performance.
    having count(*) = domains
),

scores as (
    select * from among_domains
    union all by name
    select * from scale_totals
)

select
    case_id,
    step,
    scale,
    domain,
    concat(scale, '.' || domain) as metric,
    -- Rounded last, so that equal totals are equal however their thirds and sevenths added up.
    printf('%.10g', score)::double as value,
    domain is null and domains = 1 as is_total_of_one
from scores
