select * from {{ ref('int_annotations') }}
order by case_id, start_s, stop_s, step, annotator_id
