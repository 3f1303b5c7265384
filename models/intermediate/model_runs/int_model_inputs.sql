{{ config(materialized='ephemeral') }}

with wanted as (
    select distinct case_id, step, profile
    from {{ ref('stg_results__model_runs') }}
    where run_table = 'inputs'
),

step_features as (
    select case_id, step, profile, avg(columns(* exclude (case_id, step, profile)))
    from {{ ref('fct_kinematic_features') }}
    semi join wanted using (case_id, step, profile)
    group by case_id, step, profile
)

select case_id, source, name, text from {{ ref('fct_case_labels') }}
union all by name
select case_id, 'fct_kinematic_features' as source, step, profile, name, number
from step_features unpivot (number for name in (columns(* exclude (case_id, step, profile))))
