with annotated as (
    select
        case_id,
        procedure,
        step,
        'annotation' as source,
        consensus_start_s as start_s,
        consensus_stop_s as stop_s,
        max(stated_sigma_s) as stated_sigma_s,
        max(annotator_count) as annotator_count
    from {{ ref('int_annotation_marks') }}
    where is_kept
    group by all
)

select * from annotated
union all by name
select case_id, 'whole_recording' as step, 'recording' as source, first_s as start_s, last_s as stop_s
from {{ ref('int_recordings') }}
union all by name
select case_id, 'active' as step, 'movement' as source, active_start_s as start_s, active_stop_s as stop_s
from {{ ref('int_recordings') }}
where
    active_start_s is not null
    and case_id not in (
        select case_id from annotated
        where step = 'active'
    )
