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

with profiles as (select * from {{ ref('profiles') }}),

built_in as (select profile, to_json(profiles) as settings from profiles),

-- A new profile starts from this one.
paper as (
    select * exclude (profile) from profiles
    where profile = 'paper'
),

changes as (select key as profile, value as stated from json_each({{ setting('profiles', 'json') }}))

select
    profile,
    unnest(json_transform(
        json_merge_patch(coalesce(built_in.settings, to_json(paper)), coalesce(changes.stated, '{}')),
        '{{ tojson(columns) }}'
    ))
from built_in
full outer join changes using (profile)
cross join paper
