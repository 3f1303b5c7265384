select
    case_id,
    any_value(events.source_file) as source_file,
    -- Events can be many, so the OPIs' work holds only a digest of them.
    sum(hash(time_s, event)) as digest,
    list_sort(list(distinct event)) as event_names,
    count(*) as event_count,
    count(*) filter (where is_outside) as outside_count,
    min(source_line) filter (where is_outside) as first_outside_line,
    2 * outside_count <= event_count as is_on_clock
from (
    select
        events.*,
        time_s not between first_s - interval_s and last_s + interval_s as is_outside
    from {{ ref('stg_study__events') }} as events
    left join {{ ref('stg_study__recordings') }} using (case_id)
) as events
group by case_id
