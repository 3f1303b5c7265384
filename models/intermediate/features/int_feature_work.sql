{{ config(materialized='view') }}

select * exclude (case_id, step, reason)
from {{ ref('int_profile_segments') }}
where reason is null
