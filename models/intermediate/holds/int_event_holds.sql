{{ config(materialized='ephemeral') }}

{# Times in minutes all fall within the first sixtieth of a recording. #}
{% set minutes_share = 1 / 60 %}
{% set least_events, usual_latest_share = 3, 0.25 %}
{# Frames and milliseconds are this many times too large, or more. #}
{% set far_ratio = 15 %}

with logged as (
    select
        case_id,
        event,
        count(*) as event_count,
        max(time_s) as latest_s
    from {{ ref('stg_study__events') }}
    group by case_id, event
),

spans as (
    select case_id, procedure, first_s, last_s, events, 'recording' as span_name
    from {{ ref('int_recordings') }}
    union all
    select case_id, procedure, first_s, last_s, [], 'annotated time'
    from {{ ref('int_unrecorded_cases') }}
    where first_s is not null
),

placed as (
    select
        logged.*,
        span_name,
        (latest_s - first_s) / (last_s - first_s) as latest_share,
        median(latest_share) over (partition by procedure, event) > {{ usual_latest_share }} as is_usually_later,
        max(latest_share) over same_case <= {{ minutes_share }} as all_are_early,
        sum(event_count) over same_case as case_event_count,
        list_transform(events, lambda press: press.event) as pedal_presses
    from logged
    inner join spans using (case_id)
    window same_case as (partition by case_id)
),

in_minutes as (
    select
        case_id,
        list(event order by event) as events,
        format(
            'Every {} falls within the first sixtieth of the {}, as if the times were minutes.',
            string_agg(event, ' and ' order by event), any_value(span_name)
        ) as reason,
        'Give the events'' times in seconds.' as remedy,
        true as is_suspicion
    from placed
    where
        latest_share between 0 and {{ minutes_share }}
        and not list_contains(pedal_presses, event)
        and if(
            all_are_early,
            case_event_count >= {{ least_events }} or is_usually_later,
            event_count >= {{ least_events }} and is_usually_later
        )
    group by case_id
),

-- Without a recording, only the annotations can show that events are on another clock.
beside_steps as (
    select
        case_id,
        event,
        count(*) as event_count,
        countif(time_s between first_s and last_s) / count(*) as inside_share,
        median(inside_share) over (partition by procedure, event) as usual_inside_share,
        median(abs(time_s)) > {{ far_ratio }} * greatest(abs(first_s), abs(last_s)) as is_far
    from {{ ref('stg_study__events') }}
    inner join {{ ref('int_unrecorded_cases') }} using (case_id)
    where first_s is not null
    group by case_id, procedure, event, first_s, last_s
),

off_clock as (
    select
        case_id,
        [event] as events,
        format('Its {} events lie outside its annotated time, as if they were on another clock.', event) as reason,
        'Give the events'' times in seconds, or set clock_offsets.events_s in study.yml.' as remedy,
        true as is_suspicion
    from beside_steps
    where is_far or (event_count >= {{ least_events }} and 2 * inside_share < 1 and usual_inside_share >= 0.9)
),

-- An event's name means the same in every procedure.
names as (
    select case_id, null as procedure, event as name from logged
),

misspelt as (
    select
        case_id,
        [name, usual_name] as events,
        format('Its event {} looks like a misspelling of {}, whose count would lack it.', name, usual_name) as reason,
        'Spell the event in one way.' as remedy,
        true as is_suspicion
    from ({{ misspellings('names') }})
),

lost_rows as (
    select
        case_id,
        if(name is null, (select list(distinct event order by event) from logged), [name]) as events,
        reason,
        remedy,
        is_suspicion
    from {{ ref('stg_study__table_holds') }}
    where table_name = 'events'
)

select
    * exclude (events),
    flatten([[event || '_count', event || '_per_min'] for event in coalesce(events, [])]) as metrics
from (
    select * from in_minutes
    union all
    select * from off_clock
    union all
    select * from misspelt
    union all
    select * from lost_rows
) as holds
