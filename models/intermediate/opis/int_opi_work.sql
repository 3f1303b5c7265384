with recordings as (select * from {{ ref('int_recordings') }}),

sources as (
    select case_id, file, sample_count, interval_s, active_start_s, logged_events, [] as missing_pedals
    from recordings
    union all by name
    select
        case_id,
        '' as file,
        0 as sample_count,
        [] as logged_events,
        (
            select flatten(list(distinct recordings.logged_events))
            from recordings
            where recordings.procedure is not distinct from unrecorded.procedure
        ) as missing_pedals
    from {{ ref('int_unrecorded_cases') }} as unrecorded
),

segments as (
    select
        case_id,
        list(
            struct_pack(step, start_s, stop_s, start_sigma_s, stop_sigma_s) order by start_s, stop_s, step
        ) as segments
    from {{ ref('int_segments') }}
    -- The whole of an EEG or gaze recording is no measure of the work.
    where source = 'annotation' or case_id in (select case_id from recordings)
    group by case_id
),

names as (
    select
        (select flatten(list(distinct event_names)) from {{ ref('int_event_logs') }}) as table_events,
        (select flatten(list(distinct logged_events)) from recordings) as pedal_events
),

work as (
    select
        sources.case_id,
        sources.file,
        sources.sample_count,
        sources.interval_s,
        sources.active_start_s,
        cases.dominant_hand,
        segments.segments,
        logs.digest,
        list_filter(
            sources.logged_events, lambda pedal: not list_contains(coalesce(logs.silent_pedals, []), pedal)
        ) as pedals,
        -- A case with any row in `events` is taken to log every event that the table names, but for those that
        -- only a robot log would have held.
        list_sort(list_distinct(list_concat(pedals, list_filter(
            names.table_events,
            lambda event: logs.is_on_clock
            and not list_contains(logs.off_clock_names, event)
            and (list_contains(logs.event_names, event) or list_contains(sources.missing_pedals, event) is not true)
        )))) as logged_events,
        list_sort(list_distinct(list_concat([], names.table_events, names.pedal_events))) as study_events,
        json_merge_patch(
            {{ setting('opis', 'json') }}, json_object('gaps', {{ setting('gaps', 'json') }})
        )::varchar as rules
    from sources
    inner join (select case_id, dominant_hand from {{ ref('int_cases') }}) as cases using (case_id)
    inner join segments using (case_id)
    left join {{ ref('int_event_logs') }} as logs using (case_id)
    cross join names
)

select
    *,
    {{ work_key('work') }} as work_key
from work
