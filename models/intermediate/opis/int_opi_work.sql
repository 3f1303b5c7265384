with recordings as (
    select * from {{ ref('stg_study__recordings') }}
    where file is not null
),

segments as (
    select
        case_id,
        list(
            struct_pack(step, start_s, stop_s, start_sigma_s, stop_sigma_s) order by start_s, stop_s, step
        ) as segments
    from {{ ref('fct_segments') }}
    group by case_id
),

names as (
    select
        (select flatten(list(distinct event_names)) from {{ ref('int_event_logs') }}) as table_events,
        (select flatten(list(distinct logged_events)) from recordings) as pedal_events
),

work as (
    select
        recordings.case_id,
        recordings.file,
        recordings.sample_count,
        recordings.interval_s,
        recordings.active_start_s,
        cases.dominant_hand,
        segments.segments,
        logs.digest,
        list_filter(
            recordings.logged_events, lambda pedal: not list_contains(coalesce(logs.silent_pedals, []), pedal)
        ) as pedals,
        -- A case with any row in `events` is taken to log every event that the table names.
        list_sort(list_distinct(list_concat(pedals, list_filter(
            names.table_events, lambda event: logs.is_on_clock and not list_contains(logs.off_clock_names, event)
        )))) as logged_events,
        list_sort(list_distinct(
            list_concat(['camera_clutch', 'energy_use', 'hand_clutch'], names.table_events, names.pedal_events)
        )) as study_events,
        json_merge_patch(
            {{ setting('opis', 'json') }}, json_object('gaps', {{ setting('gaps', 'json') }})
        )::varchar as rules
    from recordings
    inner join (select case_id, dominant_hand from {{ ref('dim_cases') }}) as cases using (case_id)
    inner join segments using (case_id)
    left join {{ ref('int_event_logs') }} as logs using (case_id)
    cross join names
)

select
    *,
    {{ work_key('work') }} as work_key
from work
