-- depends_on: {{ ref('int_profile_segments') }}
with hands as (
    select
        batch.*,
        statistics.hand,
        statistics.speed_sd_mm_s,
        statistics.speed_mean_mm_s + batch.peak_height_sd * statistics.speed_sd_mm_s as least_height_mm_s
    from batch
    inner join {{ ref('int_hand_statistics') }} as statistics using (work_key)
),

{% for hand in ['left', 'right'] %}
    -- The first sample of each run of equal speeds, so that a flat top is one maximum.
    {{ hand }}_levels as (
        select
            file_index,
            sample_number,
            {{ hand }}_travel_mm as travel_mm,
            lag({{ hand }}_travel_mm) over () as previous_travel_mm
        from ({{ grid_travel("getvariable('batch_paths')") }})
        qualify travel_mm is distinct from previous_travel_mm or sample_number = 0
    ),

    {{ hand }}_maxima as (
        select
            file_index,
            sample_number,
            travel_mm,
            lead(sample_number) over () as fall_sample
        from {{ hand }}_levels
        qualify travel_mm > previous_travel_mm and travel_mm > lead(travel_mm) over ()
    ),

    {{ hand }}_candidates as (
        select
            work_key,
            hands.hand,
            -- The middle of a flat top, as an offset into the segment's speeds.
            list(((maxima.sample_number + maxima.fall_sample - 1) // 2 - segments.first_sample - 1)::integer) as offsets
        from {{ hand }}_maxima as maxima
        {{ join_segments('maxima') }}
        inner join hands using (work_key)
        where
            hands.hand = '{{ hand }}'
            and hands.speed_sd_mm_s > {{ steady_sd_mm_s() }}
            and maxima.travel_mm * segments.rate_hz >= hands.least_height_mm_s
            -- Both the rise and the fall lie within the segment.
            and maxima.sample_number > segments.first_sample + 1
            and maxima.fall_sample between maxima.sample_number and segments.last_sample
        group by work_key, hands.hand
    ),
{% endfor %}

candidates as (
    select * from left_candidates
    union all
    select * from right_candidates
),

calls as (
    select
        hands.*,
        coalesce(candidates.offsets, []) as offsets
    from hands
    left join candidates using (work_key, hand)
    -- The UDF reads a hand's grid once for adjacent rows.
    order by hands.file, hands.hand
)

select
    work_key,
    hand,
    spaced_prominent_peaks(
        struct_pack(path, hand, first_sample, last_sample, rate_hz),
        offsets, peak_distance_samples, coalesce(peak_prominence_sd * speed_sd_mm_s, 0)
    ) as peaks
from calls
