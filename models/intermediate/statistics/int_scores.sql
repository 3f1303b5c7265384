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
    *,
    dense_rank() over (order by case_id, step, start_s) as item
from scores
