with powers as (
    select
        case_id,
        step,
        start_s,
        stop_s,
        eeg_observed_fraction as observed_fraction,
        unnest(band_power, recursive := true)
    from {{ ref('int_physiology_segments') }}
    where eeg_observed_fraction >= {{ setting('gaps.min_observed_for_means') }}
)

select
    powers.*,
    channels.region,
    channels.scalp_x,
    channels.scalp_y,
    -- A share of fewer bands, where the rate is too low for all five, would be a different measure.
    case
        when count(*) over all_bands = 5 then powers.power_uv2 / nullif(sum(powers.power_uv2) over all_bands, 0)
    end as relative_power
from powers
inner join {{ ref('int_eeg_channels') }} as channels using (case_id, channel)
window all_bands as (partition by powers.case_id, powers.step, powers.start_s, powers.stop_s, powers.channel)
order by powers.case_id, powers.start_s, powers.stop_s, powers.step, powers.channel, powers.band
