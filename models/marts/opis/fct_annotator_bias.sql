with offsets as (
    select
        annotator_id,
        step,
        unnest(['start', 'stop']) as boundary,
        unnest([start_offset_s, stop_offset_s]) as offset_s,
        unnest([start_is_gross, stop_is_gross]) as is_gross
    from {{ ref('fct_annotations') }}
    where start_offset_s is not null
)

select
    annotator_id,
    step,
    boundary,
    count(*) as marks,
    count(*) filter (where is_gross) as gross_marks,
    median(offset_s) as median_offset_s,
    avg(offset_s order by offset_s) filter (where not is_gross) as mean_offset_s,
    median(abs(offset_s)) as median_distance_s
from offsets
group by grouping sets ((annotator_id, boundary, step), (annotator_id, boundary))
order by annotator_id, step nulls first, boundary
