select * exclude (source_file, source_line) from {{ ref('stg_study__outcomes') }}
order by case_id
