{{ config(materialized='ephemeral') }}

with segments as (
    select
        segments.*,
        first_s,
        last_s,
        {{ recorded_fraction() }} as recorded_fraction
    from {{ ref('int_case_segments') }} as segments
    inner join {{ ref('int_recordings') }} using (case_id)
),

off_the_recording as (
    select
        if(recorded_fraction = 0, 'error', 'warning') as severity,
        marks.source_file as file,
        marks.source_line as line,
        case_id,
        format(
            'Step {} runs from {:.1f} to {:.1f} s but the recording from {:.1f} to {:.1f} s, so {} NULL.',
            step, segments.start_s, segments.stop_s, first_s, last_s,
            if(recorded_fraction < {{ setting('gaps.min_observed_for_means') }}, 'its values are', 'its totals are')
        ) as cause,
        'Correct the times or their unit, or set clock_offsets.annotations_s in study.yml.' as remedy
    from segments
    inner join {{ ref('int_annotation_marks') }} as marks using (case_id, step)
    where
        recorded_fraction < {{ setting('gaps.min_observed_for_totals') }}
        and marks.consensus_start_s = segments.start_s and marks.consensus_stop_s = segments.stop_s
),

disagreements as (
    select
        source_file as file,
        source_line as line,
        case_id,
        coalesce(annotator_id, 'The unnamed annotator') || case kind
            when 'missed' then format(' did not mark the {} that begins at {:.1f} s.', step, start_s)
            when 'extra' then format(' marked a {} at {:.1f} s that others did not, and it is left out.', step, start_s)
            else format(
                ' put the {} of {} {:.1f} s {} the consensus.',
                kind, step, abs(offset_s), if(offset_s < 0, 'before', 'after')
            )
        end as cause,
        if(
            kind = 'extra',
            'Review it. If the annotators shared out this step''s instances, give those rows one annotator_id.',
            'Review it against the video.'
        ) as remedy
    from {{ ref('int_annotation_flags') }}
),

stray_events as (
    select
        source_file as file,
        first_outside_line as line,
        case_id,
        format(
            '{} of the case''s {} events lie outside its recording{}.',
            outside_row_count, row_count,
            case
                when not is_on_clock then ', so its counts and rates from this table are NULL'
                when len(off_clock_names) > 0
                    then ', so this table gives it no count or rate of ' || array_to_string(off_clock_names, ', ')
                else ''
            end
        ) as cause,
        'Correct the times or their unit, set clock_offsets.events_s in study.yml, or delete those rows.' as remedy
    from {{ ref('int_event_logs') }}
    where outside_row_count > 0
),

uncounted_events as (
    select
        source_file as file,
        case_id,
        'The case has no robot log and no step, so there is nothing to count its events in.' as cause,
        'Give it a row in annotations that covers the task.' as remedy
    from {{ ref('int_event_logs') }}
    inner join {{ ref('int_unrecorded_cases') }} using (case_id)
    where first_s is null
),

twice_logged as (
    select
        event_files[unnest(overruled_names)] as file,
        case_id,
        'The recording has a pedal column for '
        || unnest(overruled_names) || ', which is used in place of these rows.' as cause,
        'Keep one source for each event.' as remedy
    from {{ ref('int_event_logs') }}
),

silent_pedals as (
    select
        event_files[unnest(logs.silent_pedals)] as file,
        case_id,
        'The recording''s pedal column for '
        || unnest(logs.silent_pedals) || ' shows no press, so these rows are used in its place.' as cause,
        'Check its column and threshold under kinematics.pedals in study.yml.' as remedy
    from {{ ref('int_event_logs') }} as logs
)

select * from off_the_recording
{% for issues in ['disagreements', 'stray_events', 'uncounted_events', 'twice_logged', 'silent_pedals'] %}
    union all by name
    select 'warning' as severity, * from {{ issues }}
{% endfor %}
