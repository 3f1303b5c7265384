{{ config(materialized='ephemeral') }}

{% set means = [
    'fixation_rate_per_s', 'fixation_duration_mean_s', 'fixation_share', 'saccade_rate_per_s',
    'saccade_duration_mean_s', 'saccade_amplitude_mean_deg', 'pupil_diameter_mean_mm', 'pupil_diameter_sd_mm',
    'stationary_entropy_bits', 'transition_entropy_bits',
] %}

with segments as (
    select
        *,
        gaze_covered_fraction >= {{ setting('gaps.min_observed_for_totals') }} as has_totals,
        gaze_covered_fraction >= {{ setting('gaps.min_observed_for_means') }} as has_means
    from {{ ref('int_physiology_segments') }}
    where gaze_covered_fraction is not null
)

select
    case_id,
    step,
    start_s,
    stop_s,
    gaze_observed_fraction as observed_fraction,
    {% for name in means %}
        case when has_means then gaze['{{ name }}'] end as {{ name }},
    {% endfor %}
    case when has_totals then gaze['fixation_count']::bigint end as fixation_count,
    case when has_totals then gaze['saccade_count']::bigint end as saccade_count
from segments
