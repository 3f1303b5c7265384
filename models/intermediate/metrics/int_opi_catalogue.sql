{{ config(materialized='ephemeral') }}

with named as (
    select * from {{ ref('opi_metrics') }}
    where not starts_with(name, '*')
),

found as (
    select distinct opi from {{ ref('int_opi_values') }}
    where opi not in (select name from named)
),

ratios as (
    select
        key as name,
        upper(key[1]) || replace(key[2:], '_', ' ') as label,
        'custom' as category,
        concat(
            value ->> 'numerator', ' over ', value ->> 'denominator',
            ', times ' || nullif((value ->> 'scale')::double, 1), '.'
        ) as definition,
        'study.yml' as source,
        [value ->> 'numerator', value ->> 'denominator'] as parts
    from json_each({{ setting('opis.ratios', 'json') }})
),

-- A seeded name that starts with * stands for any hand, instrument, total or event.
patterned as (
    select
        found.opi,
        metrics.*,
        found.opi[:-length(metrics.name)] as subject,
        metrics.category = 'events' as is_event,
        case
            when is_event then subject
            when subject = 'hand' then 'both hands'
            when subject = 'tool' then 'all instruments'
            when starts_with(subject, 'tool_') then 'instrument ' || subject[6:]
            else subject
        end as words,
        replace(metrics.label, '*', replace(words, '_', ' ')) as full_label
    from found
    inner join {{ ref('opi_metrics') }} as metrics
        on starts_with(metrics.name, '*') and ends_with(found.opi, metrics.name[2:])
),

built_in as (
    select * from named
    union all by name
    select
        opi as name,
        upper(full_label[1]) || full_label[2:] as label,
        unit,
        category,
        better,
        is_rate_dependent,
        definition,
        source,
        case when not is_event and subject in ('left_hand', 'right_hand') then subject[:-6] end as hand
    from patterned
)

select * from built_in
union all by name
select
    * exclude (parts),
    list_has_any(parts, (select list(name) filter (where is_rate_dependent) from built_in)) as is_rate_dependent
from ratios
