{{ config(materialized='ephemeral') }}

select name, label, unit, category, better, definition, source
from {{ ref('feature_metrics') }}
where name = 'duration_s'
