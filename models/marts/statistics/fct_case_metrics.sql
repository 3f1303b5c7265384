with rate_dependent as (
    select
        name as metric,
        unnest(rate_dependent_in) as profile
    from {{ ref('dim_metrics') }}
),

metrics as (
    select *
    from {{ ref('fct_case_metrics_wide') }}
    unpivot (value for metric in (columns(* exclude ({{ case_metric_keys() }}))))
)

select
    metrics.*,
    case when rate_dependent.metric is not null then recordings.like_rate_hz end as like_rate_hz
from metrics
left join rate_dependent on metrics.profile = rate_dependent.profile and metrics.metric = rate_dependent.metric
left join {{ ref('fct_recordings') }} as recordings on metrics.case_id = recordings.case_id
