{{ config(materialized='view') }}

select
    segments.case_id,
    segments.step,
    segments.start_s,
    segments.stop_s,
    segments.profile,
    peaks.hand,
    segments.rate_hz,
    grids.first_s + (segments.first_sample + 0.5) / segments.rate_hz as first_speed_s,
    peaks.peaks.offsets,
    peaks.peaks.speeds_mm_s
from {{ ref('int_hand_peaks') }} as peaks
inner join {{ ref('int_profile_segments') }} as segments using (work_key)
inner join {{ ref('int_grids') }} as grids using (case_id, profile)
semi join {{ ref('fct_kinematic_features') }} using (case_id, step, start_s, stop_s, profile)
