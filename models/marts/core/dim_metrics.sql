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
    hand,
    -- A faster log averages away more of the sensor noise that a profile lets through.
    (
        select coalesce(list(profiles.profile order by profiles.profile), [])
        from {{ ref('dim_profiles') }} as profiles
        where least(profiles.lowpass_hz, profiles.rate_hz / 2) > features.rate_dependent_above_hz
    ) as rate_dependent_in
from features
union all by name
select
    'opi' as kind,
    * exclude (is_rate_dependent),
    if(is_rate_dependent, ['as_recorded'], []) as rate_dependent_in
from {{ ref('int_opi_catalogue') }}
order by kind, category, name
