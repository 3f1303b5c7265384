{{ config(materialized='lean_view') }}

with recordings as (select * from {{ ref('stg_study__recordings') }})

select
    case_id,
    unnest(events, recursive := true),
    'pedal' as source
from recordings
union all by name
select
    case_id,
    time_s,
    event,
    'table' as source
from {{ ref('stg_study__events') }}
-- A press that both the table and a pedal's column hold must count once.
anti join (select case_id, unnest(logged_events) as event from recordings) as pedals using (case_id, event)
