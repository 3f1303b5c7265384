{{ config(materialized='ephemeral') }}

select unnest(issues, recursive := true) from {{ ref('stg_physiology__recordings') }}
union all by name
select unnest(issues, recursive := true) from {{ ref('int_physiology_segments') }}
