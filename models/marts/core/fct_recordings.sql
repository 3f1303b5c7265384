select
    case_id,
    source_file,
    first_s,
    last_s,
    rate_hz,
    sample_count,
    [name[:-6] for name in column_names if ends_with(name, '_x_mm')] as tracks,
    like_rate_hz
from {{ ref('int_recordings') }}
