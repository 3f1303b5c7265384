with recordings as (
    select
        recordings.*,
        cases.procedure,
        1 / recordings.interval_s as rate_hz
    from {{ ref('stg_study__recordings') }} as recordings
    left join (select case_id, procedure from {{ ref('stg_study__cases') }}) as cases using (case_id)
    where recordings.file is not null
),

alike as (
    select
        unnest(list(case_id order by case_id)) as case_id,
        unnest(like_rates(list(rate_hz order by case_id))) as like_rate_hz
    from recordings
    group by procedure
)

select * from recordings
inner join alike using (case_id)
order by case_id
