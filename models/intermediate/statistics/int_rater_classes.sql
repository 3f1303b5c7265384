{{ config(materialized='ephemeral') }}

select
    case_id,
    subtask,
    step,
    start_s,
    rater_id,
    -- A rounded mean of up to 2 is level 1, 3 is level 2, and 4 or more is level 3. A half rounds up.
    least(greatest(round(round(avg(score), 9)) - 1, 1), 3)::integer as skill_level
from {{ ref('int_checked_ratings') }}
where fault is null and subtask is not null
group by case_id, subtask, step, start_s, rater_id
