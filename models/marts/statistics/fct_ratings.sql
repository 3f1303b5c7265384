select
    case_id,
    step,
    start_s,
    scale,
    domain,
    rater_id,
    score
from {{ ref('int_checked_ratings') }}
where fault is null
order by all
