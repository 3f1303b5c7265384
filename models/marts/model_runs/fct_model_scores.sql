select
    run_id, model, feature_set, validation, level, class_name, metric, value, sd, ci_low, ci_high, p_value,
    is_headline
from {{ ref('stg_results__scores') }}
order by all
