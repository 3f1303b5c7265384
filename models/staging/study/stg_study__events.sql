select
    case_id,
    time_s,
    event,
    source_file,
    source_line
from {{ source('study', 'events') }}
