select feature_set, metric from {{ ref('feature_sets') }}
order by all
