select run_id, validation, repeat, fold, surgeon_id, role, case_count
from {{ ref('stg_results__folds') }}
order by all
