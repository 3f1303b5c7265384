{{ config(materialized='ephemeral') }}

with channels as (
    select
        case_id,
        unnest(channel_details, recursive := true)
    from {{ ref('stg_physiology__recordings') }}
),

low_density as (
    select channel from {{ ref('eeg_montages') }}
    where montage = 'paper32'
)

select
    channels.*,
    channels.status in ('good', 'flat', 'railed', 'noisy') as is_in_montage,
    low_density.channel is not null and channels.region is not null as is_in_32_montage
from channels
left join low_density using (channel)
