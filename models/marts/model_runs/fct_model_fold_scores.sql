select run_id, model, feature_set, validation, level, repeat, fold, metric, value, parameters
from {{ ref('stg_results__model_runs') }}
where run_table = 'fold_scores'
order by all
