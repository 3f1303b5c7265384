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

features as (
    select
        case_id,
        step,
        profile,
        count(*) as instances,
        avg(columns(* exclude (case_id, step, start_s, stop_s, profile, observed_fraction)))
    from {{ ref('fct_kinematic_features') }}
    group by case_id, step, profile
),

step_opis as (
    select
        case_id,
        step,
        'as_recorded' as profile,
        max(instances::bigint) over (partition by case_id, step) as instances,
        opi,
        expected_value
    from {{ ref('fct_step_opis') }}
),

opis as (
    pivot step_opis on opi using any_value(expected_value)
)

select *
from cases
inner join (
    select * from features
    union all by name
    select * from opis
) as metrics using (case_id)
order by procedure, step, profile, case_id
