select run_id, model, feature_set, validation, level, curve, class_name, point, x, y
from {{ ref('stg_results__curves') }}
order by all
