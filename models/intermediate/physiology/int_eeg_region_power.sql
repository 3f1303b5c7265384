{{ config(materialized='ephemeral') }}

with regions as (
    select
        *,
        unnest(list_distinct([region, 'all'])) as scalp_region
    from {{ ref('int_eeg_channel_power') }}
)

select
    case_id,
    step,
    start_s,
    stop_s,
    scalp_region as region,
    band,
    any_value(observed_fraction) as observed_fraction,
    count(*) as channel_count,
    avg(power_uv2) as power_uv2,
    avg(relative_power) as relative_power
from regions
group by case_id, step, start_s, stop_s, scalp_region, band
