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
    from {{ ref('int_cases') }}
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

long_values as (
    select
        case_id,
        step,
        profile,
        max(instances) over (partition by case_id, step, profile) as instances,
        metric,
        {{ significant('value') }} as value
    from {{ ref('int_sound_values') }}
),

pivoted as (
    pivot long_values on metric using any_value(value)
),

metrics as (
    select * from {{ ref('int_step_features') }}
    union all by name
    select * from pivoted
)

select *
from cases
inner join metrics using (case_id)
order by procedure, step, profile, case_id
