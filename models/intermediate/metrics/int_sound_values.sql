{{ config(materialized='ephemeral') }}

with holds as (select * from {{ ref('int_holds') }}),

held_opis as (
    select distinct case_id, unnest(metrics) as opi, true as is_held from holds
),

-- These doubt who operated. Every other hold is about a recording or the times of its steps.
misattributed as (
    select case_id
    from holds
    semi join {{ ref('stg_study__table_holds') }} as tables
        on holds.case_id = tables.case_id and holds.reason = tables.reason and tables.table_name = 'cases'
),

opis as (
    select
        case_id,
        step,
        'opi' as kind,
        opi as metric,
        instances::bigint as instances,
        case
            when is_held then null
            -- A user's ratio may have any scale.
            when ends_with(opi, '_ratio') then expected_value
            -- The far tail of a boundary gives a chance of an event, which is no difference between surgeons.
            when hard_value = 0 and expected_value < 0.001 then 0
            else expected_value
        end as value
    from {{ ref('int_opi_values') }}
    left join held_opis using (case_id, opi)
    where instances is not null
),

measured as (
    select * from opis
    union all by name
    select * from {{ ref('int_physiology_values') }}
),

given as (
    select kind, case_id, step, metric, value
    from {{ ref('int_own_values') }}
    where fault is null and value is not null
    union all
    select 'rating', case_id, coalesce(step, '{{ whole_case() }}'), metric, value
    from {{ ref('int_rating_values') }}
    where not is_total_of_one
),

sound as (
    select * from measured
    anti join holds on {{ holds_whole_step('holds', 'measured') }}
    union all by name
    select * from given
    -- What an own metric is made from is unknown, so a hold on any one OPI keeps it out too.
    anti join holds
        on
            given.kind = 'own' and given.case_id = holds.case_id
            and (holds.step is null or given.step in (holds.step, '{{ whole_case() }}'))
    anti join misattributed on given.case_id = misattributed.case_id
    semi join {{ ref('int_metrics') }} as metrics
        on given.kind = metrics.kind and given.metric = metrics.name and not metrics.is_name_taken
)

select
    case_id,
    step,
    case when kind = 'rating' then 'ratings' when kind in ('eeg', 'gaze') then kind else 'as_recorded' end as profile,
    metric,
    instances,
    value
from sound
