{{ config(materialized='ephemeral') }}

{# Times in minutes are 60 times too small, and frames 15 or more times too large. #}
{% set minutes_share = 1 / 50 %}
{% set all_short_ratio, one_short_ratio, all_long_ratio = 15, 10, 15 %}
{% set least_recorded_share = 0.9 %}
{# Steps are judged against the active time only where they usually lie within it, or usually cover it. #}
{% set usual_share, least_active_share, least_covered_share = 0.9, 0.7, 0.5 %}
{% set disagreement_share = 0.15 %}

with steps as (
    select
        segments.case_id,
        segments.procedure,
        step,
        sum(stop_s - start_s) as total_s,
        max(stop_s) as latest_s,
        {%- for name, start, stop in [
            ('recorded', 'first_s - ' ~ edge_margin_s(), 'last_s + ' ~ edge_margin_s()),
            ('live', 'live_start_s', 'live_stop_s'),
            ('active', 'active_start_s', 'active_stop_s'),
        ] %}
            sum({{ overlap_s('start_s', 'stop_s', start, stop) }}) / total_s as {{ name }}_share,
        {%- endfor %}
        active_share * total_s / any_value(active_stop_s - active_start_s) as covered_share,
        any_value(first_s + {{ minutes_share }} * (active_stop_s - first_s)) as minutes_end_s
    from {{ ref('int_case_segments') }} as segments
    left join {{ ref('int_recordings') }} using (case_id)
    where source = 'annotation'
    group by segments.case_id, segments.procedure, step
),

compared as (
    select
        *,
        total_s / -quantile_disc(-total_s, 0.5) over same_step as length_ratio,
        total_s / quantile_cont(total_s, 0.25) over same_step as short_length_ratio,
        median(live_share) over same_step as usual_live_share,
        median(active_share) over same_step as usual_active_share,
        median(covered_share) over same_step as usual_covered_share
    from steps
    window same_step as (partition by procedure, step)
),

-- A wrong unit or clock spoils every step of the case.
wrong_times as (
    select
        case_id,
        unnest(list(step)) as step,
        case
            when max(latest_s) <= any_value(minutes_end_s)
                then 'All its steps end within the first fiftieth of the work, as if their times were minutes.'
            when max(length_ratio) < 1 / {{ all_short_ratio }} or min(length_ratio) > {{ all_long_ratio }}
                then format(
                    'Its steps are {} than in the procedure''s typical case, as if their times were {}.',
                    {{ times_words('geomean(length_ratio)', 'shorter', 'longer') }},
                    if(geomean(length_ratio) < 1, 'minutes', 'frames or milliseconds')
                )
            when median(recorded_share) < 0.5
                then 'Most of its steps lie outside its recording, so they seem to be on another clock.'
        end as reason,
        'Give the times in seconds, on the recording''s clock.' as remedy
    from compared
    group by case_id
    having reason is not null
),

misplaced as (
    select
        case_id,
        step,
        case
            when recorded_share < {{ least_recorded_share }}
                then format('Only {:.0f}% of it lies within the recording.', floor(100 * recorded_share))
            when (usual_live_share - live_share) * total_s > {{ noticeable_s('total_s') }}
                then format('No position changes at all in {:.0f} s of it.', (1 - live_share) * total_s)
            when covered_share < {{ least_covered_share }} and usual_covered_share > {{ usual_share }}
                then format(
                    'It covers {:.0f}% of the time in which the case moves, and in the typical case all of it.',
                    100 * covered_share
                )
            when short_length_ratio < 1 / {{ one_short_ratio }}
                then format(
                    'It lasts {:.1f} s, which is {} than in the procedure''s typical case.',
                    total_s, {{ times_words('length_ratio', 'shorter', 'longer') }}
                )
        end as reason,
        'Correct its times, or copy the log again.' as remedy,
        recorded_share is null or recorded_share >= {{ least_recorded_share }} as is_suspicion
    from compared
    where reason is not null
),

-- Either the step is misplaced, or tracking died and cut the active time short.
idle as (
    select
        case_id,
        unnest([step, 'active', 'whole_recording']) as step,
        format(
            'Nothing moves in {:.0f} s of its step {}, unlike in the procedure''s typical case.',
            (live_share - active_share) * total_s, compared.step
        ) as reason,
        'Correct the step''s times, or export the log again.' as remedy
    from compared
    where
        usual_active_share > {{ usual_share }} and active_share < {{ least_active_share }}
        and (live_share - active_share) * total_s > {{ setting('annotations.gross_s') }}
),

marks as (
    select
        *,
        consensus_stop_s - consensus_start_s as instance_s,
        [spread_factor * abs(start_s - consensus_start_s), spread_factor * abs(stop_s - consensus_stop_s)] as offsets_s,
        -- Sigma covers the rest.
        least(
            {{ setting('annotations.gross_s') }}, greatest({{ setting('annotations.match_slack_s') }}, instance_s / 2)
        ) as ordinary_s
    from {{ ref('int_annotation_marks') }}
    where len(voters) > 1
),

-- The time by which each annotator's marks of a step differ from the consensus.
differences as (
    select
        case_id,
        step,
        any_value(total_s) - coalesce(sum(instance_s) filter (where is_kept), 0) + sum(
            if(is_kept, list_sum([0] || list_filter(offsets_s, lambda each: each > ordinary_s)), stop_s - start_s)
        ) as difference_s,
        difference_s <= {{ disagreement_share }} * any_value(total_s) as agrees,
        sum(stop_s - start_s) as marked_s
    from marks
    inner join steps using (case_id, step)
    group by case_id, step, annotator
),

far_apart as (
    select
        case_id,
        step,
        format(
            'Its annotators are far apart: they mark from {:.0f} to {:.0f} s of it, and no majority agrees on where.',
            min(marked_s), max(marked_s)
        ) as reason,
        'Review the marks, or add an annotator. If they shared out its instances, give them one annotator_id.' as remedy
    from differences
    group by case_id, step
    having count(*) > 1 and 2 * countif(agrees) <= count(*)
),

names as (
    select case_id, procedure, step as name from steps
),

misspelt as (
    select
        case_id,
        unnest([name, usual_name]) as step,
        format('Its step {} looks like a misspelling of {}.', name, usual_name) as reason,
        'Spell the step in one way.' as remedy
    from ({{ misspellings('names') }})
)

select * from misplaced
where not is_suspicion or case_id not in (select case_id from wrong_times)
{% for holds in ['wrong_times', 'idle', 'far_apart', 'misspelt'] %}
    union all by name
    select *, true as is_suspicion from {{ holds }}
{% endfor %}
