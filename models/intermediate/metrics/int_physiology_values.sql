{{ config(materialized='ephemeral') }}

with eeg as (
    select case_id, step, 'eeg' as kind, concat_ws('_', 'eeg', region, band, measure) as metric, value
    from {{ ref('int_eeg_region_power') }}
    unpivot include nulls (value for measure in (power_uv2, relative_power))
),

gaze as (
    select case_id, step, 'gaze' as kind, 'gaze_' || measure as metric, value
    from {{ ref('int_gaze_features') }}
    unpivot include nulls (
        value for measure in (columns(* exclude (case_id, step, start_s, stop_s, observed_fraction)))
    )
),

instances as (
    select * from eeg
    union all
    select * from gaze
)

select case_id, step, kind, metric, count(*) as instances, avg(value order by value) as value
from instances
group by case_id, step, kind, metric
-- Without its longest instance, a step would seem to have fewer fixations than it had.
having count(instances.value) >= if(suffix(metric, '_count'), count(*), 1)
