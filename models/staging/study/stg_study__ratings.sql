select
    case_id,
    scale,
    domain,
    score,
    rater_id,
    step,
    start_s,
    source_file,
    source_line
from {{ source('study', 'ratings') }}
