{{ config(materialized='ephemeral') }}

{# Centimetres are 10 times off, and real cases of one task differ by up to 3 times. #}
{% set far_ratio, very_far_ratio, wild_ratio = 4, 6, 20 %}
{# A case whose widest movement is smaller, or over a metre, does not set the scale, however many are like it. #}
{% set plausible_extent_mm = 35 %}
{% set clock_ratio, hurried_ratio = 5, 2.2 %}
{# A stillness that could be rest is suspect if this share of the other cases never shows it. #}
{% set usual_share = 0.75 %}
{% set copied_landmarks = 3 %}

with recordings as (
    select
        *,
        count(*) over (partition by procedure) - 1 as other_cases
    from {{ ref('int_recordings') }}
),

tracks as (
    select
        case_id,
        procedure,
        unnest(tracks, recursive := true),
        list_transform(stalls, lambda stall: stall.track) as stalled_tracks,
        list_max(list_transform(tracks, lambda each: each.extent_mm)) between {{ plausible_extent_mm }} and 1000
            as is_plausible
    from recordings
),

users as (
    select procedure, track, count(*) as using_cases from tracks
    where not list_contains(stalled_tracks, track)
    group by procedure, track
),

stalls as (
    select case_id, procedure, other_cases, unnest(stalls, recursive := true) from recordings
),

dead_tracks as (
    select
        stalls.case_id,
        stalls.start_s,
        stalls.stop_s,
        format(
            'The track {} stands still from {:.0f} to {:.0f} s of the work, so its tracking seems dead.',
            stalls.track, stalls.start_s, stalls.stop_s
        ) as reason,
        'Export the log again, or empty that track''s cells there.' as remedy
    from stalls
    left join users on stalls.procedure is not distinct from users.procedure and stalls.track = users.track
    where
        if(
            stalls.could_be_rest,
            users.using_cases >= {{ usual_share }} * stalls.other_cases,
            -- A limb that no case uses is no part of the task.
            users.using_cases > 0 or stalls.other_cases < 2
        )
),

dead_axes as (
    select
        case_id,
        'A coordinate of ' || track || ' stays the same as it moves, unlike in the typical case.' as reason,
        'Export the log again, or check its columns under kinematics.tracks in study.yml.' as remedy
    from tracks
    where kind != 'camera' and extent_mm > 0
    qualify dead_axes > quantile_disc(dead_axes, 0.5) over (partition by procedure, track)
),

stuck_signals as (
    select
        case_id,
        'The ' || signal || ' never changes, unlike in the procedure''s other cases.' as reason,
        'Export the log again, or check its columns under kinematics.tracks in study.yml.' as remedy,
        metrics
    from (select case_id, procedure, unnest(signals, recursive := true) from recordings) as signals
    window same_signal as (partition by procedure, signal)
    qualify
        is_stuck
        and countif(not is_stuck) over same_signal >= {{ usual_share }} * greatest(count(*) over same_signal - 1, 1)
),

twin_tracks as (
    select
        case_id,
        'The tracks ' || array_to_string(unnest(twins), ' and ') || ' make exactly the same movements.' as reason,
        'Export the log again, or check that kinematics.tracks in study.yml gives each its own columns.' as remedy
    from recordings
),

landmarks as (select case_id, unnest(landmarks) as landmark from recordings),

-- Each case is paired with one other only, since a thousand copies would make a million pairs.
sightings as (
    select
        case_id,
        if(case_id = min(case_id) over sharers, max(case_id) over sharers, min(case_id) over sharers) as other_case_id
    from landmarks
    window sharers as (partition by landmark)
),

copies as (
    select
        case_id,
        'Its recording holds the same movements as another case''s, so one is a copy.' as reason,
        'Give it and ' || min(other_case_id) || ' each their own log.' as remedy
    from sightings
    where case_id != other_case_id
    group by case_id
    having count(*) >= {{ copied_landmarks }}
),

-- Of two middle cases the larger is typical, since a wrong unit more often shrinks a recording.
scales as (
    select
        *,
        {%- for size in ['extent', 'reach'] %}
            {{ size }}_mm / -coalesce(
                quantile_disc(-{{ size }}_mm, 0.5) filter (where is_plausible) over same_track,
                quantile_disc(-{{ size }}_mm, 0.5) over same_track
            ) as {{ size }}_ratio,
        {%- endfor %}
    from tracks
    -- A parked arm has no scale.
    where extent_mm > 0 and (kind = 'hand' or (kind = 'tool' and extent_mm > 0.01 * reach_mm))
    window same_track as (partition by procedure, track)
),

far_scales as (
    select * from scales
    window same_kind as (partition by case_id, kind)
    qualify
        -- A unit scales the distance from the origin too, and a surgeon who works compactly does not.
        greatest(extent_ratio, reach_ratio) < 1 / {{ far_ratio }}
        or least(extent_ratio, reach_ratio) > {{ far_ratio }}
        or (
            count(*) over same_kind > 1 and (
                max(extent_ratio) over same_kind < 1 / {{ very_far_ratio }}
                or min(extent_ratio) over same_kind > {{ very_far_ratio }}
            )
        )
        or (kind = 'hand' and abs(ln(extent_ratio)) > ln({{ wild_ratio }}))
),

wrong_scales as (
    select
        case_id,
        format(
            'The movement of {} is {} than in the procedure''s typical case, {}.',
            string_agg(track, ', ' order by track),
            {{ times_words('geomean(extent_ratio)', 'smaller', 'larger') }},
            case
                when geomean(extent_ratio) > 1 then 'so its unit of length or the others'' seems wrong'
                when geomean(extent_ratio) > 1 / 18 then 'as if centimetres were read as millimetres'
                when geomean(extent_ratio) > 1 / 100 then 'as if inches were read as millimetres'
                else 'as if metres were read as millimetres'
            end
        ) as reason,
        'Correct the unit in the columns'' names, or give its log a true_length_unit under kinematics.files in '
        || 'study.yml.' as remedy
    from far_scales
    group by case_id
),

usual as (
    select
        *,
        interval_s / quantile_disc(interval_s, 0.5) over same_procedure as interval_ratio,
        (last_s - first_s) / quantile_disc(last_s - first_s, 0.5) over same_procedure as length_ratio,
        brisk_speed_mm_s / median(brisk_speed_mm_s) over same_procedure as speed_ratio,
        len(list_filter(tracks, lambda track: track.kind = 'tool')) as instruments,
        -quantile_disc(-nullif(instruments, 0), 0.5) over same_procedure as usual_instruments
    from recordings
    window same_procedure as (partition by procedure)
),

-- Another robot logs at another rate, and another surgeon takes longer. Only a clock changes both.
wrong_clocks as (
    select
        case_id,
        format(
            'It lasts {:.0f} s at {:.4g} Hz, which is {} than the procedure''s typical case, as if its times {}.',
            last_s - first_s, 1 / interval_s, {{ times_words('length_ratio', 'shorter', 'longer') }},
            if(length_ratio > 1, 'counted frames or milliseconds', 'counted minutes, or the others'' counted frames')
        ) as reason,
        'Give its times in seconds, or give its log a true_time_unit or true_rate_hz under kinematics.files in '
        || 'study.yml.' as remedy
    from usual
    where
        least(interval_ratio, length_ratio) > {{ clock_ratio }}
        or greatest(interval_ratio, length_ratio) < 1 / {{ clock_ratio }}
),

hurried_clocks as (
    select
        case_id,
        format(
            'It is logged {:.1f} times as fast as the typical case and moves {:.1f} times as fast, so its rate of '
            || '{:.4g} Hz seems wrong.',
            1 / interval_ratio, speed_ratio, 1 / interval_s
        ) as reason,
        'Correct its times, or give its log a true_rate_hz under kinematics.files in study.yml.' as remedy
    from usual
    anti join wrong_clocks using (case_id)
    where least(1 / interval_ratio, speed_ratio) > {{ hurried_ratio }} and speed_ratio * interval_ratio > 0.5
),

lost_instruments as (
    select
        case_id,
        'It tracks one instrument where the procedure''s typical case tracks more, so totals fall short.' as reason,
        'Export the log again with every instrument.' as remedy,
        [
            'tool_path_length_mm', 'angular_path_length_rad', 'tool_mean_speed_mm_s', 'tool_moving_time_s',
            'tool_idle_time_s', 'tool_movements', 'tool_economy_of_motion', 'tool_gripper_actions'
        ] as metrics
    from usual
    where instruments = 1 and usual_instruments > 1
),

motionless as (
    select
        case_id,
        'Its recording shows no sustained movement.' as reason,
        'Export the log again, and check its unit of length.' as remedy
    from recordings
    where active_start_s is null
)

{% for holds in [
    'dead_tracks', 'dead_axes', 'stuck_signals', 'twin_tracks', 'copies', 'wrong_scales', 'wrong_clocks',
    'hurried_clocks', 'lost_instruments', 'motionless',
] %}
    select *, true as is_suspicion from {{ holds }}
    {% if not loop.last %}union all by name{% endif %}
{% endfor %}
