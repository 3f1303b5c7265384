with both_hands as (
    select
        segments.case_id,
        segments.step,
        segments.start_s,
        segments.stop_s,
        segments.profile,
        segments.recorded_fraction,
        segments.has_shifted_hand,
        bimanual.*,
        segments.recorded_fraction * bimanual.speed_count
        / (segments.last_sample - segments.first_sample) as observed_fraction,
        observed_fraction >= {{ setting('gaps.min_observed_for_means') }} as has_means
    from {{ ref('int_profile_segments') }} as segments
    inner join {{ ref('int_bimanual_statistics') }} as bimanual using (work_key)
    where bimanual.sample_count >= segments.min_samples
)

select
    both_hands.case_id,
    both_hands.step,
    both_hands.start_s,
    both_hands.stop_s,
    both_hands.profile,
    both_hands.observed_fraction,
    -- Time passes during a gap, but an annotation that runs off the recording is on another clock.
    case
        when both_hands.recorded_fraction >= {{ setting('gaps.min_observed_for_totals') }}
            then both_hands.stop_s - both_hands.start_s
    end as duration_s,
    case
        when both_hands.has_means and left_hand.is_varying and right_hand.is_varying
            then {{ finite('both_hands.speed_correlation') }}
    end as speed_correlation,
    case when both_hands.has_means then both_hands.motion_synchrony end as motion_synchrony,
    -- Nothing says on which side of a lasting jump the hand was really placed.
    case
        when both_hands.has_means and not both_hands.has_shifted_hand then both_hands.bimanual_distance_mm
    end as bimanual_distance_mm,
    case
        when both_hands.has_means and left_hand.is_varying and right_hand.is_varying
            then both_hands.bilateral_dwell_fraction
    end as bilateral_dwell_fraction,
    columns(left_hand.* exclude (work_key, hand, is_varying)) as "left_\0",
    columns(right_hand.* exclude (work_key, hand, is_varying)) as "right_\0"
from both_hands
inner join {{ ref('int_hand_features') }} as left_hand
    on both_hands.work_key = left_hand.work_key and left_hand.hand = 'left'
inner join {{ ref('int_hand_features') }} as right_hand
    on both_hands.work_key = right_hand.work_key and right_hand.hand = 'right'
order by both_hands.case_id, both_hands.start_s, both_hands.stop_s, both_hands.step, both_hands.profile
