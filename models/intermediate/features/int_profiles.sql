{{ config(materialized='ephemeral') }}

{% set columns = {
    'rate_hz': 'double',
    'lowpass_hz': 'double',
    'min_samples': 'integer',
    'peak_distance_samples': 'integer',
    'peak_height_sd': 'double',
    'peak_prominence_sd': 'double',
    'dwell_speed_mm_s': 'double',
    'synchrony_samples': 'integer',
} %}

with overrides as (
    select
        key as profile,
        value as stated
    from json_each({{ setting('profiles', 'json') }})
),

names as (
    select profile from {{ ref('profiles') }}
    union distinct
    select profile from overrides
)

select
    names.profile,
    {%- for name, type in columns.items() %}
        case
            when json_exists(overrides.stated, '$.{{ name }}') then (overrides.stated ->> '$.{{ name }}')::{{ type }}
            else base.{{ name }}::{{ type }}
        end as {{ name }},
    {%- endfor %}
from names
left join overrides on names.profile = overrides.profile
-- A new profile starts from `paper`.
inner join {{ ref('profiles') }} as base
    on base.profile = if(names.profile in (select profile from {{ ref('profiles') }}), names.profile, 'paper')
