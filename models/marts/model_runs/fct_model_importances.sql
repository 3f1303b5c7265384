select run_id, model, feature_set, method, class_name, feature, importance, sd
from {{ ref('stg_results__importances') }}
order by all
