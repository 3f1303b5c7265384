with recordings as (
    select
        case_id,
        first_s - {{ edge_margin_s() }} as from_s,
        last_s + {{ edge_margin_s() }} as to_s,
        logged_events as pedals,
        list_distinct(list_transform(events, lambda press: press.event)) as pressed_pedals
    from {{ ref('int_recordings') }}
),

by_name as (
    select
        case_id,
        event,
        any_value(events.source_file) as source_file,
        -- Events can be many, so the OPIs' work holds only a digest of them.
        sum(hash(time_s, event)) as digest,
        min(time_s) as earliest_s,
        max(time_s) as latest_s,
        count(*) as event_count,
        count(*) filter (where time_s not between from_s and to_s) as outside_count,
        min(source_line) filter (where time_s not between from_s and to_s) as first_outside_line
    from {{ ref('stg_study__events') }} as events
    left join recordings using (case_id)
    group by case_id, event
),

by_case as (
    select
        case_id,
        first(source_file order by first_outside_line nulls last, source_file) as source_file,
        map(list(event), list(source_file)) as event_files,
        sum(digest) as digest,
        list(event order by event) as event_names,
        max(latest_s) - min(earliest_s) as span_s,
        sum(event_count)::bigint as row_count,
        sum(outside_count)::bigint as outside_row_count,
        min(first_outside_line) as first_outside_line,
        -- One event's rows may come from a device with a clock of its own.
        coalesce(list(event order by event) filter (where 2 * outside_count > event_count), []) as off_clock_names
    from by_name
    group by case_id
)

select
    by_case.*,
    -- A log that merely outlasts the recording is longer than it. One that overhangs it but would fit is shifted.
    outside_row_count / row_count <= if(span_s <= to_s - from_s, 0.1, 0.5) as is_on_clock,
    list_sort(list_intersect(event_names, pressed_pedals)) as overruled_names,
    -- A pedal column that shows none of the table's presses was not connected.
    list_filter(list_intersect(event_names, pedals), lambda pedal: not list_contains(pressed_pedals, pedal))
        as silent_pedals
from by_case
left join recordings using (case_id)
