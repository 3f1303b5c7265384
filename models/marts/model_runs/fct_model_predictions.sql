with positive_classes as (
    select run_id, list_position(classes, positive_class) as positive_position
    from {{ ref('stg_results__runs') }}
)

select
    run_id, model, feature_set, validation, level, repeat, fold, case_id, surgeon_id, step, start_s, stop_s,
    actual_class, predicted_class, probabilities,
    probabilities[positive_position] as positive_probability,
    actual_value, predicted_value
from {{ ref('stg_results__predictions') }}
inner join positive_classes using (run_id)
-- A deleted case leaves every table.
semi join {{ ref('int_recorded_cases') }} using (case_id)
order by all
