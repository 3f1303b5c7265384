{{ config(materialized='ephemeral') }}

with wanted as (
    select distinct case_id, step, profile
    from {{ ref('stg_results__inputs') }}
),

step_features as (
    select case_id, step, profile, metric as name, value as number
    from {{ ref('fct_case_metrics') }}
    semi join wanted using (case_id, step, profile)
)

select case_id, source, name, text from {{ ref('fct_case_labels') }}
union all by name
select case_id, 'fct_case_metrics' as source, step, profile, name, number
from step_features
union all by name
select case_id, 'fct_physiology_recordings' as source, signal as name, content_key as text
from {{ ref('fct_physiology_recordings') }}
union all by name
select
    case_id, 'fct_physiology_windows' as source, step, 'windows' as name,
    sum(window_start_s + window_stop_s) as number
from {{ ref('fct_physiology_windows') }}
group by case_id, step
union all by name
select
    case_id, 'fct_skill_classes' as source, subtask as step, 'race' as name,
    string_agg(classes.skill_class order by classes.step, classes.start_s) as text
from {{ ref('fct_skill_classes') }} as classes
group by case_id, subtask
