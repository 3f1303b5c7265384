with recordings as (
    select * from {{ ref('stg_study__recordings') }}
    where file is not null
),

segments as (
    select case_id, step, start_s, stop_s from {{ ref('stg_study__annotations') }}
    union distinct
    select case_id, 'whole_recording', first_s, last_s from recordings
    union all
    -- Without kinematics, a case lasts as long as its EEG, or else its gaze.
    select case_id, 'whole_recording', arg_min(start_s, signal), arg_min(stop_s, signal)
    from {{ ref('stg_physiology__recordings') }}
    anti join recordings using (case_id)
    where store_name is not null
    group by case_id
)

select
    segments.*,
    row_number() over (partition by case_id, step order by start_s, stop_s) as instance_number,
    -- A boundary within one sample of the recording's edge is at the edge.
    case
        when first_s is not null
            then
                greatest(0, least(stop_s, last_s + interval_s + 1e-6) - greatest(start_s, first_s - interval_s - 1e-6))
                / (stop_s - start_s)
    end as recorded_fraction
from segments
left join recordings using (case_id)
