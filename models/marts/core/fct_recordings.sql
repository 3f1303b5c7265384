select
    case_id,
    source_file,
    first_s,
    last_s,
    1 / interval_s as rate_hz,
    sample_count,
    [name[:-6] for name in column_names if ends_with(name, '_x_mm')] as tracks
from {{ ref('stg_study__recordings') }}
where file is not null
order by case_id
