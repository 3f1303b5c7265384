select
    case_id,
    step,
    start_s,
    stop_s,
    profile,
    coalesce(reason, 'Both hands were observed in fewer than ' || min_samples || ' samples.') as reason
from {{ ref('int_profile_segments') }}
anti join {{ ref('fct_kinematic_features') }} using (case_id, step, start_s, stop_s, profile)
order by case_id, start_s, stop_s, step, profile
