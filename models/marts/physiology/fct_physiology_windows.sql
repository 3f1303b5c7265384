select
    case_id,
    step,
    start_s,
    stop_s,
    unnest(windows, recursive := true)
from {{ ref('int_physiology_segments') }}
order by all
