select run_id, validation, repeat, fold, surgeon_id, role, case_count
from {{ ref('stg_results__model_runs') }}
where run_table = 'folds'
order by all
