{{ config(materialized='view') }}

select case_id, step, opi, instances, hard_value, expected_value, boundary_sd, observed_fraction, is_short
from {{ ref('int_opi_values') }}
where instances is not null
