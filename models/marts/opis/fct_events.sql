{{ config(materialized='lean_view') }}

select * from {{ ref('int_events') }}
