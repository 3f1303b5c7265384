select case_id, source, name, null::varchar as step, null::varchar as profile, null::double as number, text
from {{ ref('fct_case_labels') }}
union all by name
select case_id, 'fct_case_metrics' as source, metric as name, step, profile, value as number
from {{ ref('fct_case_metrics') }}
union all by name
select case_id, 'fct_physiology_recordings' as source, signal as name, content_key as text
from {{ ref('fct_physiology_recordings') }}
union all by name
select
    case_id, 'fct_physiology_windows' as source, 'windows' as name, step,
    sum(window_start_s + window_stop_s) as number
from {{ ref('fct_physiology_windows') }}
group by case_id, step
union all by name
select
    case_id, 'fct_skill_classes' as source, 'race' as name, subtask as step,
    string_agg(classes.skill_class order by classes.step, classes.start_s) as text
from {{ ref('fct_skill_classes') }} as classes
group by case_id, subtask
