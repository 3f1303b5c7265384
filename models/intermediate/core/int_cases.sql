with physiology as (
    select case_id, bool_or(store_name is not null) as is_readable
    from {{ ref('stg_physiology__recordings') }}
    group by case_id
)

select
    cases.* exclude (source_file, source_line) replace (coalesce(cases.expertise, surgeons.expertise) as expertise),
    surgeons.dominant_hand,
    case
        when physiology.is_readable then null
        when
            not physiology.is_readable
            and cases.case_id not in (select case_id from {{ ref('stg_study__annotations') }})
            then 'Its EEG or gaze is unreadable.'
        when cases.case_id in (select case_id from {{ ref('int_unrecorded_cases') }}) then null
        when recordings.case_id is null
            then 'It has no usable file in kinematics/. If it never had one, list it under accept in study.yml.'
        when recordings.file is null then 'Its recording is unreadable.'
    end as left_out_reason
from {{ ref('stg_study__cases') }} as cases
left join {{ ref('stg_study__surgeons') }} as surgeons using (surgeon_id)
left join {{ ref('stg_study__recordings') }} as recordings using (case_id)
left join physiology using (case_id)
order by cases.case_id
