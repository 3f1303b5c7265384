select
    run_id, model, feature_set, validation, level, other_model, other_feature_set, metric, test, difference, ci_low,
    ci_high, p_value, adjusted_p_value
from {{ ref('stg_results__comparisons') }}
order by all
