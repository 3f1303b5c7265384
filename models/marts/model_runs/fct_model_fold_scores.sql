select run_id, model, feature_set, validation, level, repeat, fold, metric, value, parameters
from {{ ref('stg_results__fold_scores') }}
order by all
