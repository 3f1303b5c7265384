-- depends_on: {{ ref('int_profile_segments') }}
with slowest_tenths as (
    select
        work_key,
        max(speed_p10_p25_mm_s[1]) filter (where hand = 'left') as left_p10_mm_s,
        max(speed_p10_p25_mm_s[1]) filter (where hand = 'right') as right_p10_mm_s
    from {{ ref('int_hand_statistics') }}
    semi join batch using (work_key)
    group by work_key
),

whole_segments as (
    select
        work_key,
        count(left_x_mm + right_x_mm) as sample_count,
        count(left_speed_mm_s + right_speed_mm_s) as speed_count,
        corr(left_speed_mm_s, right_speed_mm_s) as speed_correlation,
        avg(sqrt(
            (left_x_mm - right_x_mm) * (left_x_mm - right_x_mm)
            + (left_y_mm - right_y_mm) * (left_y_mm - right_y_mm)
            + (left_z_mm - right_z_mm) * (left_z_mm - right_z_mm)
        )) as bimanual_distance_mm,
        -- A product, since `false and null` would count a gap as movement.
        avg(
            (left_speed_mm_s < left_p10_mm_s)::integer * (right_speed_mm_s < right_p10_mm_s)::integer
        ) as bilateral_dwell_fraction
    from ({{ segment_samples() }})
    inner join slowest_tenths using (work_key)
    group by work_key
),

synchrony_windows as (
    select
        work_key,
        corr(left_speed_mm_s, right_speed_mm_s) as speed_correlation
    from ({{ segment_samples() }})
    where left_speed_mm_s + right_speed_mm_s is not null
    group by work_key, synchrony_samples, (sample_number - first_sample - 1) // synchrony_samples
    -- Only whole windows count, and none in which a hand keeps one speed.
    having
        count(*) = synchrony_samples
        and least(stddev_pop(left_speed_mm_s), stddev_pop(right_speed_mm_s)) > {{ steady_sd_mm_s() }}
),

synchrony as (
    select
        work_key,
        -- Decimals add up to the same value in any order, so a rebuild gives the same digits.
        avg(speed_correlation::decimal(18, 14)) as motion_synchrony
    from synchrony_windows
    group by work_key
)

select *
from whole_segments
left join synchrony using (work_key)
