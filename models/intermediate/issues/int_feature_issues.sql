{{ config(materialized='ephemeral') }}

select
    'warning' as severity,
    'study.yml' as file,
    'opis.ratios.' || name || ' has no value in any case.' as cause,
    'Give it a numerator and a denominator that add up, by their names in dim_metrics.' as remedy
from (select unnest(json_keys({{ setting('opis.ratios', 'json') }})) as name)
where name not in (
    select opi from {{ ref('int_opi_values') }}
    where start_s is not null and ends_with(opi, '_ratio') and hard_value is not null
)
