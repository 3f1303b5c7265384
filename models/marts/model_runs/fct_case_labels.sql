with case_columns as (
    select case_id, name, text
    from (select columns(*)::varchar from {{ ref('dim_cases') }})
    unpivot (text for name in (columns(* exclude (case_id, left_out_reason))))
),

surgeon_columns as (
    select surgeon_id, name, text
    from (select columns(*)::varchar from {{ ref('dim_surgeons') }})
    unpivot (text for name in (columns(* exclude (surgeon_id))))
),

domain_scores as (
    select case_id, step, scale, domain, avg(score order by score) as score
    from {{ ref('fct_ratings') }}
    group by case_id, step, scale, domain
),

among_domains as (
    select
        domain_scores.*,
        count(distinct domain) over (partition by procedure, step, scale) as domains
    from domain_scores
    inner join (select case_id, procedure from {{ ref('dim_cases') }}) using (case_id)
),

scale_totals as (
    select case_id, step, scale, sum(score order by domain) as score
    from among_domains
    group by case_id, step, scale, domains
    -- A total that lacks a domain would pass for a poor performance.
    having count(*) = domains
),

scores as (
    select * from domain_scores
    union all by name
    select * from scale_totals
)

select case_id, 'dim_cases' as source, name, text from case_columns
union all
select case_id, 'dim_surgeons', name, text
from surgeon_columns
inner join (select case_id, surgeon_id from {{ ref('dim_cases') }}) using (surgeon_id)
union all
select for_case, 'fct_outcomes', name, text
-- The copy of case_id leaves something to unpivot in a study without outcomes.
from (select case_id as for_case, columns(*)::varchar from {{ ref('fct_outcomes') }})
unpivot (text for name in (columns(* exclude (for_case))))
where name != 'case_id'
union all
-- Rounded last, so that equal totals are equal however their thirds and sevenths added up.
select case_id, 'fct_ratings', concat(scale, '.' || domain, '@' || step), printf('%.10g', score)::double::varchar
from scores
order by all
