with recordings as (
    select
        recordings.*,
        cases.procedure,
        1 / recordings.interval_s as rate_hz,
        printf('%.3g', rate_hz)::double as rounded_hz
    from {{ ref('stg_study__recordings') }} as recordings
    left join (select case_id, procedure from {{ ref('stg_study__cases') }}) as cases using (case_id)
    where recordings.file is not null
),

-- Between each two neighbouring rates, and beyond the slowest and the fastest.
gaps as (
    select
        procedure,
        unnest([0] || list(distinct rounded_hz order by rounded_hz)) as lower_hz,
        unnest(list(distinct rounded_hz order by rounded_hz) || ['infinity'::double]) as upper_hz,
        upper_hz / lower_hz as width
    from recordings
    group by procedure
),

-- Rates are split at their widest gaps until each part is alike, so no fixed edge parts 29.97 from 30.
splits as (
    select
        gaps.procedure,
        gaps.upper_hz
    from gaps
    inner join gaps as wider on gaps.procedure is not distinct from wider.procedure and gaps.width < wider.width
    group by gaps.procedure, gaps.upper_hz
    having
        min(wider.lower_hz) filter (where wider.upper_hz > gaps.upper_hz)
        > {{ like_rate_ratio() }} * max(wider.upper_hz) filter (where wider.upper_hz < gaps.upper_hz)
),

parted as (
    select
        *,
        (
            select count(*) from splits
            where
                splits.procedure is not distinct from recordings.procedure
                and splits.upper_hz <= recordings.rounded_hz
        ) as part
    from recordings
)

select
    * exclude (rounded_hz, part),
    quantile_disc(rounded_hz, 0.5) over (partition by procedure, part) as like_rate_hz
from parted
order by case_id
