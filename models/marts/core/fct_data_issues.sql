with issues as (
    select * from {{ ref('int_input_issues') }}
    {% for model in ['int_feature_issues', 'int_metric_issues', 'int_statistics_issues', 'int_physiology_issues'] %}
        union all by name
        select * from {{ ref(model) }}
    {% endfor %}
)

select distinct
    severity,
    file,
    line::bigint as line,
    case_id,
    cause || ' ' || remedy as message,
    cause,
    remedy
from issues
order by all
