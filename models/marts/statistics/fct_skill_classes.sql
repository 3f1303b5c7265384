with tallies as (
    select
        case_id,
        subtask,
        step,
        start_s,
        skill_level,
        count(*) as votes,
        sum(count(*)) over item as raters,
        max(count(*)) over item as most_votes
    from {{ ref('int_rater_classes') }}
    group by case_id, subtask, step, start_s, skill_level
    window item as (partition by case_id, subtask, step, start_s)
),

winners as (
    select
        case_id,
        subtask,
        step,
        start_s,
        raters::bigint as raters,
        votes,
        count(*) > 1 as is_tie,
        -- Of three tied levels the middle one wins, and of two the lower.
        quantile_disc(skill_level, 0.5) as skill_level
    from tallies
    where votes = most_votes
    group by all
)

select
    *,
    list_extract(['inexperienced', 'competent', 'experienced'], skill_level) as skill_class
from winners
order by all
