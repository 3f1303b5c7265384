{{ config(materialized='view') }}

select * from {{ ref('int_case_metrics') }}
