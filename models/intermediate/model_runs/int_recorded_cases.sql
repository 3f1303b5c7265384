{{ config(materialized='ephemeral') }}

select case_id from {{ ref('int_segments') }}
semi join {{ ref('int_cases') }} using (case_id)
where step = 'whole_recording'
