{{ config(materialized='view') }}

select * exclude (is_name_taken) from {{ ref('int_metrics') }}
where not is_name_taken
order by kind, category, name
