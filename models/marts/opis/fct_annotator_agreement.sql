with instances as (
    select
        procedure,
        step,
        any_value(annotator_count = voter_count) as is_unanimous,
        count(*) > 1 as is_replicated,
        if(is_replicated, max(start_s) - min(start_s), null) as start_range_s,
        if(is_replicated, max(stop_s) - min(stop_s), null) as stop_range_s,
        if(is_replicated, greatest(0, min(stop_s) - max(start_s)) / (max(stop_s) - min(start_s)), null) as overlap
    from {{ ref('int_annotation_marks') }}
    where voter_count > 1
    group by procedure, case_id, step, match_number
)

select
    procedure,
    step,
    count(*) as instances,
    count(*) filter (where is_unanimous) / count(*) as unanimous_fraction,
    median(overlap) as median_overlap,
    {%- for end in ['start', 'stop'] %}
        median({{ end }}_range_s) as median_{{ end }}_range_s,
        quantile_cont({{ end }}_range_s, 0.9) as p90_{{ end }}_range_s,
    {%- endfor %}
from instances
group by procedure, step
order by procedure, step
