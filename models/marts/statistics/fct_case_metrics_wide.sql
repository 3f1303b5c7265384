with ordered_by as (
    select
        case_id,
        surgeon_id,
        procedure,
        expertise,
        performed_on,
        case_order,
        -- Whichever of the two places more of the surgeon's cases.
        count(performed_on) over career >= count(case_order) over career as by_date
    from {{ ref('dim_cases') }}
    window career as (partition by surgeon_id, procedure)
),

cases as (
    select
        case_id,
        surgeon_id,
        procedure,
        expertise,
        is_reference_level(expertise, {{ setting('statistics.reference_groups', 'json') }}::varchar[]) as is_reference,
        case
            when surgeon_id is not null and if(by_date, performed_on is not null, case_order is not null)
                then row_number() over (
                    partition by surgeon_id, procedure
                    order by if(by_date, performed_on, null), case_order, length(case_id), case_id
                )
        end as case_number
    from ordered_by
),

holds as (select * from {{ ref('fct_holds') }}),

instances as (
    select
        segments.case_id,
        segments.step,
        segments.profile,
        features.* exclude (case_id, step, start_s, stop_s, profile),
        coalesce(features.observed_fraction, 0) < {{ setting('gaps.min_observed_for_totals') }} as has_gap
    from {{ ref('int_profile_segments') }} as segments
    left join {{ ref('fct_kinematic_features') }} as features using (case_id, step, start_s, stop_s, profile)
    -- An instance that is too short for a profile is no gap, but one that went unobserved is.
    where segments.reason is null or segments.recorded_fraction = 0
),

{% set feature = 'columns(* exclude (case_id, step, profile, observed_fraction, has_gap))' %}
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
),

features as (
    select
        case_id,
        step,
        profile,
        instances,
        {{ significant('columns(* exclude (case_id, step, profile, instances))') }}
    from means
),

held_metrics as (
    select distinct case_id, unnest(metrics) as opi, true as is_held from holds
),

step_opis as (
    select
        case_id,
        step,
        'as_recorded' as profile,
        max(instances::bigint) over (partition by case_id, step) as instances,
        opi,
        case
            when is_held then null
            -- A user's ratio may have any scale.
            when ends_with(opi, '_ratio') then {{ significant('expected_value') }}
            -- The far tail of a boundary gives a chance of an event, which is no difference between surgeons.
            when hard_value = 0 and expected_value < 0.001 then 0
            else {{ significant('expected_value') }}
        end as expected_value
    from {{ ref('fct_step_opis') }}
    left join held_metrics using (case_id, opi)
),

opis as (
    pivot step_opis on opi using any_value(expected_value)
),

metrics as (
    select * from features
    union all by name
    select * from opis
)

select *
from cases
inner join metrics using (case_id)
anti join holds
    on metrics.case_id = holds.case_id and coalesce(metrics.step = holds.step, true) and holds.metrics is null
order by procedure, step, profile, case_id
