-- depends_on: {{ ref('int_feature_work') }}
with hands as (
    select
        *,
        unnest(['left', 'right']) as hand
    from batch
)

select
    work_key,
    hand,
    hand_smoothness({{ stretch('hands', 'hand') }}) as measures
from hands
