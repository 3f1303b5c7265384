select
    case_id,
    step,
    start_s,
    stop_s,
    gaze_observed_fraction as observed_fraction
    {%- for total in ['fixation_count', 'saccade_count'] %},
        case
            when gaze_recorded_fraction >= {{ setting('gaps.min_observed_for_totals') }}
                then gaze['{{ total }}']::bigint
        end as {{ total }}
    {%- endfor %}
    {%- for mean in [
        'fixation_rate_per_s', 'fixation_duration_mean_s', 'fixation_share', 'saccade_rate_per_s',
        'saccade_duration_mean_s', 'saccade_amplitude_mean_deg', 'pupil_diameter_mean_mm',
        'pupil_diameter_sd_mm', 'stationary_entropy_bits', 'transition_entropy_bits',
    ] %},
        case
            when gaze_recorded_fraction >= {{ setting('gaps.min_observed_for_means') }} then gaze['{{ mean }}']
        end as {{ mean }}
    {%- endfor %}
from {{ ref('int_physiology_segments') }}
where gaze_recorded_fraction is not null
order by case_id, start_s, stop_s, step
