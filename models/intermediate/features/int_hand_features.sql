{{ config(materialized='ephemeral') }}

with measured as (
    select
        statistics.*,
        unnest(smoothness.measures),
        len(peaks.peaks.offsets) as peak_count,
        statistics.speed_count / segments.rate_hz as observed_s,
        statistics.speed_mean_mm_s * observed_s as path_mm,
        segments.recorded_fraction * statistics.speed_count / (segments.last_sample - segments.first_sample)
            as observed_fraction,
        -- A gap shrinks a total or an extent by what it hides, but leaves an average roughly fair.
        observed_fraction >= {{ setting('gaps.min_observed_for_totals') }} as has_totals,
        observed_fraction >= {{ setting('gaps.min_observed_for_means') }} as has_means,
        has_totals and not list_contains(segments.shifted_tracks, statistics.hand) as has_extent,
        has_means and path_mm >= {{ convention('MOTIONLESS_MM') }} as is_moving,
        is_moving and statistics.speed_sd_mm_s > {{ steady_sd_mm_s() }} as is_varying
    from {{ ref('int_profile_segments') }} as segments
    inner join {{ ref('int_hand_statistics') }} as statistics using (work_key)
    inner join {{ ref('int_hand_peaks') }} as peaks using (work_key, hand)
    inner join {{ ref('int_hand_smoothness') }} as smoothness using (work_key, hand)
)

select
    work_key,
    hand,
    is_varying,
    if(has_totals, path_mm, null) as path_length_mm,
    if(has_extent and is_moving, sqrt(list_sum([d * d for d in displacement_mm])) / path_mm, null) as path_efficiency,
    if(has_means, speed_mean_mm_s, null) as speed_mean_mm_s,
    if(is_moving, speed_sd_mm_s / speed_mean_mm_s, null) as speed_cv,
    if(has_means, speed_p10_p25_mm_s[2], null) as speed_p25_mm_s,
    if(has_means, dwell_fraction, null) as dwell_fraction,
    if(has_means, peak_count / observed_s, null) as peak_density_per_s,
    if(is_moving, acceleration_mean_mm_s2 / speed_mean_mm_s, null) as sharpness_per_s,
    if(is_moving, jerk_mean_mm_s3, null) as jerk_mean_mm_s3,
    if(has_totals and is_moving, dimensionless_jerk, null) as dimensionless_jerk,
    if(has_extent, list_product(extent_mm), null) as workspace_volume_mm3,
    if(has_extent, sqrt(list_sum([d * d for d in extent_mm])), null) as range_of_motion_mm,
    if(has_totals and is_varying, ldlj, null) as ldlj,
    if(has_totals and is_moving, sparc, null) as sparc
from measured
