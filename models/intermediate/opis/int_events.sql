{{ config(materialized='ephemeral') }}

with presses as (
    select case_id, unnest(events, recursive := true) from {{ ref('int_recordings') }}
)

select
    *,
    'pedal' as source
from presses
union all by name
select
    case_id,
    time_s,
    event,
    'table' as source
from {{ ref('stg_study__events') }}
-- A press that both the table and a pedal's column hold must count once.
anti join presses using (case_id, event)
