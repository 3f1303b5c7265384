{% set tolerance_s = convention('TIME_TOLERANCE_S') %}

with located as (
    select
        segments.case_id,
        segments.step,
        segments.start_s,
        segments.stop_s,
        segments.recorded_fraction,
        profiles.*,
        -- After a lasting tracking jump, a hand's positions cannot be compared with those before it.
        list_sort([
            jump.track for jump in recordings.shifts if jump.time_s between segments.start_s and segments.stop_s
        ]) as shifted_tracks,
        list_has_any([jump.track for jump in recordings.shifts], ['left', 'right']) as has_shifted_hand,
        grids.file,
        grids.sample_count,
        if(grids.case_id is null, 'The case has no readable kinematics.', grids.reason) as grid_reason,
        least(
            grids.sample_count,
            greatest(0, ceil((segments.start_s - {{ tolerance_s }} - grids.first_s) * profiles.rate_hz))
        )::integer as first_sample,
        greatest(
            0,
            least(
                grids.sample_count,
                ceil((segments.stop_s + {{ tolerance_s }} - grids.first_s) * profiles.rate_hz)
            )
        )::integer - 1 as last_sample
    from {{ ref('int_segments') }} as segments
    cross join {{ ref('int_profiles') }} as profiles
    left join {{ ref('int_grids') }} as grids
        on segments.case_id = grids.case_id and profiles.profile = grids.profile
    left join {{ ref('int_recordings') }} as recordings on segments.case_id = recordings.case_id
)

select
    * exclude (grid_reason),
    case
        when grid_reason is not null then grid_reason
        when recorded_fraction = 0 then 'The segment lies outside the recording.'
        when last_sample - first_sample + 1 < min_samples
            then 'The segment has fewer than ' || min_samples || ' samples.'
    end as reason,
    if(reason is null, {{ work_key('located') }}, null) as work_key
from located
