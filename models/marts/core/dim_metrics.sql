with features as (
    select
        *,
        unnest(if(per_hand, ['left', 'right'], [null])) as hand
    from {{ ref('feature_metrics') }}
)

select
    'feature' as kind,
    concat(hand || '_', name) as name,
    concat(label, ', ' || hand || ' hand') as label,
    unit,
    category,
    better,
    definition,
    source,
    hand
from features
union all by name
select
    'opi' as kind,
    *
from {{ ref('int_opi_catalogue') }}
order by kind, category, name
