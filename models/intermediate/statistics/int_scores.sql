{{ config(materialized='view') }}

with scores as (
    select 'score' as kind, case_id, step, start_s, scale, domain, rater_id, score
    from {{ ref('int_checked_ratings') }}
    where fault is null
    union all by name
    select
        'skill_class' as kind,
        'race' as scale,
        * rename (subtask as domain, skill_level as score)
    from {{ ref('int_rater_classes') }}
)

select
    scores.*,
    cases.procedure,
    cases.surgeon_id,
    dense_rank() over (order by scores.case_id, scores.step, scores.start_s) as item
from scores
inner join {{ ref('stg_study__cases') }} as cases using (case_id)
