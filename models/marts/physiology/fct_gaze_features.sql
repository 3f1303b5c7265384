select * from {{ ref('int_gaze_features') }}
order by case_id, start_s, stop_s, step
