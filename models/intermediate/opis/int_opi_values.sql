-- depends_on: {{ ref('int_opi_work') }}
with event_times as (
    select
        case_id,
        event,
        list(time_s) as times_s
    from {{ ref('int_events') }}
    where case_id in (select case_id from batch)
    group by case_id, event
),

case_events as (
    select
        case_id,
        list(struct_pack(event, times_s)) as events
    from event_times
    group by case_id
)

select
    work_key,
    case_id,
    unnest(
        case_opis(
            struct_pack(
                path, interval_s, active_start_s, dominant_hand, rules, study_events, logged_events, pedals, events,
                segments
            )
        ),
        recursive := true
    )
from batch
left join case_events using (case_id)
