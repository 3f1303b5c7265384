{{ config(materialized='ephemeral') }}

select case_id
from {{ ref('dim_cases') }}
semi join (
    select case_id from {{ ref('fct_segments') }}
    where step = 'whole_recording'
) using (case_id)
