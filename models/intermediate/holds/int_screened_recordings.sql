{{ config(materialized='ephemeral') }}

select
    recordings.*,
    cases.procedure
from {{ ref('stg_study__recordings') }} as recordings
inner join {{ ref('stg_study__cases') }} as cases using (case_id)
where recordings.file is not null
