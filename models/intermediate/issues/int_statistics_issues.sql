{{ config(materialized='ephemeral') }}

select * from {{ ref('stg_study__table_issues') }}
where false
