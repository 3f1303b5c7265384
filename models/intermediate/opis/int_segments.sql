{% set tolerance_s = convention('TIME_TOLERANCE_S') %}

with logs as (select case_id, first_s, last_s, interval_s from {{ ref('int_recordings') }}),

-- Without kinematics, a case's recording is its EEG, or else its gaze.
signals as (
    select case_id, arg_min(start_s, signal) as first_s, arg_min(stop_s, signal) as last_s, 0 as interval_s
    from {{ ref('stg_physiology__recordings') }}
    anti join logs using (case_id)
    where store_name is not null
    group by case_id
),

recordings as (
    select * from logs
    union all
    select * from signals
),

segments as (
    select * from {{ ref('int_case_segments') }}
    union all by name
    select case_id, 'whole_recording' as step, 'recording' as source, first_s as start_s, last_s as stop_s
    from signals
),

located as (
    select
        *,
        -- Without a recording, the video's first frame is the edge.
        coalesce(start_s <= first_s + {{ tolerance_s }}, start_s = 0) as start_is_edge,
        stop_s >= last_s - {{ tolerance_s }} as stop_is_edge
    from segments
    left join recordings using (case_id)
)

select
    located.case_id,
    located.step,
    start_s,
    stop_s,
    row_number() over (partition by located.case_id, located.step order by start_s, stop_s) as instance_number,
    count(*) over (partition by located.case_id, located.step) as instances,
    annotator_count,
    {%- for end in ['start', 'stop'] %}
        if({{ end }}_is_edge or located.source = 'movement', 0, coalesce(stated_sigma_s, {{ end }}s.sigma_s))
            as {{ end }}_sigma_s,
        case
            when {{ end }}_is_edge then 'recording_edge'
            when located.source = 'movement' then 'movement'
            when stated_sigma_s is not null then 'annotation'
            else {{ end }}s.source
        end as {{ end }}_sigma_source,
    {%- endfor %}
    is_short_segment(start_s, stop_s, start_sigma_s, stop_sigma_s) as is_short,
    {{ recorded_fraction() }} as recorded_fraction,
    located.source
from located
{{ join_boundary_sigmas('located') }}
order by located.case_id, start_s, stop_s, located.step
