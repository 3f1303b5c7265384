{{ config(materialized='ephemeral') }}

select
    'warning' as severity,
    recordings.source_file as file,
    null::bigint as line,
    features.case_id,
    format(
        'Both hands were observed for only {:.1f}% of the recording, because of gaps too long to bridge.',
        floor(1000 * max(features.observed_fraction)) / 10
    ) as cause,
    'Values that a gap would distort are NULL; see observed_fraction in each row.' as remedy
from {{ ref('fct_kinematic_features') }} as features
inner join {{ ref('fct_recordings') }} as recordings using (case_id)
where features.step = 'whole_recording' and features.observed_fraction < 1
group by features.case_id, recordings.source_file
