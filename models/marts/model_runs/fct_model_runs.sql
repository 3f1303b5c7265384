-- A label may be text in one build and a number in the next, or 17 and then 17.0.
with inputs as (
    select
        run_id, case_id, source, step, profile, name, text,
        coalesce(number, try_cast(text as double)) as number
    from {{ ref('stg_results__inputs') }}
),

today as (
    select * from {{ ref('fct_trainable_values') }}
    semi join inputs using (case_id, source, name)
),

held as (
    select distinct inputs.run_id, inputs.case_id
    from inputs
    inner join {{ ref('fct_holds') }} as holds on inputs.case_id = holds.case_id
    where
        (holds.step is null or holds.step = inputs.step)
        and (
            holds.metrics is null
            or (inputs.source = 'fct_case_metrics' and list_contains(holds.metrics, inputs.name))
        )
),

compared as (
    select
        inputs.run_id,
        inputs.case_id,
        inputs.name,
        recorded.case_id is null as is_deleted,
        held.case_id is not null as is_held,
        coalesce(today.number, try_cast(today.text as double)) as number_today,
        case
            when is_deleted or is_held then false
            -- Ids are text, and sums taken in parallel differ in their last digits.
            when inputs.name != 'surgeon_id' and isfinite(inputs.number) and isfinite(number_today)
                then abs(inputs.number - number_today) > 1e-9 * abs(inputs.number) + 1e-12
            else (inputs.text is distinct from today.text) or (inputs.number is distinct from number_today)
        end as is_changed
    from inputs
    left join {{ ref('int_recorded_cases') }} as recorded on inputs.case_id = recorded.case_id
    left join held on inputs.run_id = held.run_id and inputs.case_id = held.case_id
    left join today
        on
            inputs.case_id = today.case_id and inputs.source = today.source and inputs.name = today.name
            and inputs.step is not distinct from today.step and inputs.profile is not distinct from today.profile
),

changes as (
    select
        run_id,
        count(distinct case_id) filter (where is_deleted) as deleted_case_count,
        count(distinct case_id) filter (where is_held and not is_deleted) as held_case_count,
        count(distinct case_id) filter (where is_changed) as changed_case_count,
        list_sort(list(distinct name) filter (where is_changed)) as changed_names
    from compared
    group by run_id
)

select
    run_id, kind, trained_at, label, task, classes, positive_class, procedure, step, profile, case_count, surgeon_count,
    coalesce(deleted_case_count + held_case_count + changed_case_count > 0, false) as is_stale,
    nullif(concat_ws(
        ' ',
        case when deleted_case_count > 0 then 'Training cases deleted: ' || deleted_case_count || '.' end,
        case when held_case_count > 0 then 'Training cases now held: ' || held_case_count || '.' end,
        case
            when changed_case_count > 0
                then concat(
                    'Training cases changed: ', changed_case_count,
                    ' (', array_to_string(changed_names[:3], ', '), if(len(changed_names) > 3, ' and more', ''), ').'
                )
        end
    ), '') as stale_reason,
    headline_reason, notes, seed, options, versions, format_version
from {{ ref('stg_results__runs') }}
left join changes using (run_id)
order by trained_at, run_id
