-- depends_on: {{ ref('int_profile_segments') }}
with hands as (
    select
        *,
        unnest(['left', 'right']) as hand
    from batch
    -- The UDF reads a hand's grid once for adjacent rows.
    order by file, hand
)

select
    work_key,
    hand,
    hand_smoothness(struct_pack(path, hand, first_sample, last_sample, rate_hz)) as measures
from hands
