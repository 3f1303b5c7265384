{{ config(materialized='view') }}

-- A view, because a large study has millions of peaks and every refresh would copy them.
select
    case_id,
    step,
    start_s,
    stop_s,
    profile,
    hand,
    first_speed_s + unnest(offsets) / rate_hz as time_s,
    unnest(speeds_mm_s)::double as speed_mm_s
from {{ ref('fct_speed_peak_lists') }}
