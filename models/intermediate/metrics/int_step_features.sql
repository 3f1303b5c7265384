{{ config(materialized='ephemeral') }}
{% set feature = 'columns(* exclude (case_id, step, profile, observed_fraction, has_gap))' %}

with instances as (
    select
        segments.case_id,
        segments.step,
        segments.profile,
        features.* exclude (case_id, step, start_s, stop_s, profile),
        coalesce(features.observed_fraction, 0) < {{ setting('gaps.min_observed_for_totals') }} as has_gap
    from {{ ref('int_profile_segments') }} as segments
    left join {{ ref('int_kinematic_features') }} as features using (case_id, step, start_s, stop_s, profile)
    -- An instance that is too short for a profile is no gap, but one that went unobserved is.
    where segments.reason is null or segments.recorded_fraction = 0
),

means as (
    select
        case_id,
        step,
        profile,
        count(observed_fraction) as instances,
        -- Without its longest instance, a step would look easier than it was.
        case
            when not bool_or(has_gap and {{ feature }} is null) then avg({{ feature }})
        end
    from instances
    group by case_id, step, profile
    having count(observed_fraction) > 0
)

select
    case_id,
    step,
    profile,
    instances,
    {{ significant('columns(* exclude (case_id, step, profile, instances))') }}
from means
anti join {{ ref('int_holds') }} as holds on {{ holds_whole_step('holds', 'means') }}
