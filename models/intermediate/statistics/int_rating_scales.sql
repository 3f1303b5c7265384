{{ config(materialized='ephemeral') }}

with own as (
    select
        key as scale,
        unnest((value -> '$.domains')::varchar[]) as domain,
        (value ->> '$.min_score')::double as min_score,
        (value ->> '$.max_score')::double as max_score
    from json_each({{ setting('rating_scales', 'json') }})
)

select * from {{ ref('rating_scales') }}
where {{ name_key('scale') }} not in (select {{ name_key('own.scale') }} from own)
union all by name
select
    *,
    replace(domain, '_', ' ') as label
from own
