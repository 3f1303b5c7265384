{{ config(materialized='view') }}

select case_id, step, start_s, stop_s, opi, hard_value, expected_value, boundary_sd, observed_fraction, is_short
from {{ ref('int_opi_values') }}
where start_s is not null
