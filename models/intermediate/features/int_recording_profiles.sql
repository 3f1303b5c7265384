{{ config(materialized='view') }}
{% set tolerance_s = convention('TIME_TOLERANCE_S') %}

select
    recordings.case_id,
    profiles.profile,
    profiles.rate_hz,
    profiles.lowpass_hz,
    recordings.file as samples_file,
    recordings.first_s,
    recordings.interval_s,
    floor((recordings.last_s - recordings.first_s + {{ tolerance_s }}) * profiles.rate_hz)::bigint
    + 1 as sample_count,
    case
        when not list_has_all(recordings.column_names, ['left_x_mm', 'right_x_mm'])
            then 'The recording does not track both hands.'
        when recordings.rate_hz < {{ convention('LEAST_RATE_SHARE') }} * profiles.rate_hz
            then 'The recording is sampled more slowly than the profile.'
        when recordings.rate_hz <= 2 * profiles.lowpass_hz
            then 'The recording is sampled too slowly for the profile''s filter.'
    end as reason
from {{ ref('int_recordings') }} as recordings
cross join {{ ref('int_profiles') }} as profiles
