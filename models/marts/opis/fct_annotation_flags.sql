select * from {{ ref('int_annotation_flags') }}
order by case_id, start_s, stop_s, step, annotator_id, kind
