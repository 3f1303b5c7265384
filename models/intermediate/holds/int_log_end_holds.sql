{{ config(materialized='ephemeral') }}

{# Work that ends within this of the log's end may have gone on. #}
{% set rest_s = 5 %}
{% set mid_movement_s, frozen_s = 0.5, 10 %}
{% set unseen_s, unseen_share = 2, 0.02 %}

with recordings as (
    select
        *,
        active_stop_s - active_start_s as active_s,
        active_s / median(active_s) over same_procedure as active_ratio
    from {{ ref('int_recordings') }}
    window same_procedure as (partition by procedure)
),

segments as (select * from {{ ref('int_case_segments') }}),

broken_off as (
    select distinct
        case_id,
        step,
        format('The log breaks off at {:.0f} s, so whatever followed is missing.', last_s) as reason,
        'Copy the log again. If the work was over by then, delete the file''s damaged end.' as remedy,
        false as is_suspicion
    from recordings
    inner join segments using (case_id)
    where is_broken_off and stop_s > last_s - {{ rest_s }}
),

signs as (
    select
        case_id,
        procedure,
        active_ratio,
        unnest([
            {%- for sign, shows, ratio in [
                ('begins in mid-movement', 'active_start_s - live_start_s <= interval_s + ' ~ mid_movement_s, 0.6),
                ('ends in mid-movement', 'live_stop_s - active_stop_s <= interval_s + ' ~ mid_movement_s, 0.6),
                ('begins frozen', 'live_start_s - first_s >= ' ~ frozen_s, 0.7),
                ('freezes for good', 'last_s - live_stop_s >= ' ~ frozen_s, 0.7),
                ('leaps as if rows were lost', 'skips', 0.6),
            ] %}
                { 'sign': '{{ sign }}', 'shows': {{ shows }}, 'short_ratio': {{ ratio }} },
            {%- endfor %}
        ], recursive := true)
    from recordings
),

-- Neither shortness nor a sign is a fault by itself. The commoner the sign among logs of ordinary length, the
-- shorter a log must be.
short_logs as (
    select * from signs
    window same_sign as (partition by procedure, sign)
    qualify
        shows
        and active_ratio
        < short_ratio * avg((not shows)::integer) filter (where active_ratio >= short_ratio) over same_sign
),

overruns as (
    select
        case_id,
        arg_max(step, greatest(stop_s - live_stop_s, live_start_s - start_s)) as step,
        max(greatest(stop_s - live_stop_s, live_start_s - start_s)) as overrun_s
    from recordings
    inner join segments using (case_id)
    where source = 'annotation'
    group by case_id
),

-- Each of these says that the log holds only part of the work.
partial_logs as (
    select
        case_id,
        format(
            'Its positions are logged from {:.0f} to {:.0f} s, and {} runs {:.0f} s beyond that.',
            live_start_s, live_stop_s, step, overrun_s
        ) as reason,
        'Copy the log again, or correct the step''s times.' as remedy
    from recordings
    inner join overruns using (case_id)
    where overrun_s > {{ noticeable_s('active_s') }}
    union all
    select
        case_id,
        format(
            'The log {}, unlike most of the procedure''s, and holds {:.0f}% of their typical time.',
            string_agg(sign, ' and ' order by sign), 100 * any_value(active_ratio)
        ),
        'Copy the log again.'
    from short_logs
    group by case_id
    union all
    select
        case_id,
        format(
            'The log breaks off at {:.0f} s, and holds {:.0f}% of the procedure''s typical time.',
            last_s, 100 * active_ratio
        ),
        'Copy the log again.'
    from recordings
    where is_broken_off and active_ratio < 1 and active_stop_s <= last_s - {{ rest_s }}
    union all
    select
        case_id,
        format('Tracking is lost for {:.0f} s before or after the movement that was seen.', unseen_ends_s),
        'Judge the case by an annotated step, or annotate the work as the step active.'
    from recordings
    where unseen_ends_s > greatest({{ unseen_s }}, {{ unseen_share }} * active_s)
)

select * from broken_off
union all by name
select case_id, step, reason, remedy, true as is_suspicion
from partial_logs
inner join segments using (case_id)
where source != 'annotation'
