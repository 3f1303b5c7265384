select *
from {{ ref('fct_case_metrics_wide') }}
unpivot (
    value for metric in (
        columns(
            * exclude (case_id, surgeon_id, procedure, expertise, is_reference, case_number, step, profile, instances)
        )
    )
)
