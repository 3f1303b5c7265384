select
    case_id,
    step,
    start_s,
    stop_s,
    annotator_id,
    sigma_s,
    source_file,
    source_line
from {{ source('study', 'annotations') }}
