{% set acceptable = setting('statistics.learning.acceptable_failure_rate') %}
{% set unacceptable = setting('statistics.learning.unacceptable_failure_rate') %}
{% set score_limit = setting('statistics.learning.lc_cusum_limit') %}
{% set band_columns = {
    'varchar': ['procedure', 'surgeon_id', 'step', 'profile', 'metric', 'better', 'reason'],
    'bigint': ['reference_cases', 'reference_surgeons'],
    'double': [
        'like_rate_hz', 'reference_mean', 'reference_sd', 'p10', 'p25', 'median', 'p75', 'p90', 'contrast_mean', 'cutoff'
    ],
    'boolean': ['reference_does_worse'],
} %}

with bands as (
    select
        *,
        coalesce(min(like_rate_hz) over everyone < max(like_rate_hz) over everyone, false) as has_several_rates
    from ({{ typed_rows(ref('int_reference_bands'), band_columns) }})
    window everyone as (partition by procedure, step, profile, metric)
),

stated as (
    {{ stated_targets() }}
),

matched as (
    select
        bands.* replace (coalesce(stated.better, bands.better) as better),
        -- One number cannot be right for rates whose paths differ twofold.
        stated.value is not null and stated.rate_hz is null and bands.has_several_rates as lacks_rate,
        case when not lacks_rate then stated.value end as stated_target,
        bands.step = 'whole_recording' and stated.value is null as counts_still_time
    from bands
    left join stated on {{ is_target_of('stated', 'bands') }}
    qualify
        row_number() over (
            partition by bands.procedure, bands.step, bands.profile, bands.metric, bands.surgeon_id
            order by stated.procedure is null, abs(stated.rate_hz - bands.like_rate_hz) nulls last, stated.rate_hz
        ) = 1
),

targeted as (
    select
        *,
        stated_target is not null
        or (better is not null and not counts_still_time and not reference_does_worse) as shows_skill,
        case
            when stated_target is not null then 'study.yml'
            when shows_skill and not lacks_rate and median is not null then 'reference_quartile'
        end as target_source,
        case target_source
            when 'study.yml' then stated_target
            when 'reference_quartile' then if(better = 'lower', p75, p25)
        end as target,
        case when target_source = 'reference_quartile' then reference_cases end as target_cases
    from matched
),

error_rates as (
    select
        target_cases,
        {%- for name, miss_rate in [('power', acceptable), ('false_signal_rate', unacceptable)] %}
            lc_cusum_signal_chance(
                {{ miss_rate }}, target_cases, {{ acceptable }}, {{ unacceptable }}, {{ score_limit }}
            ) as lc_cusum_{{ name }},
        {%- endfor %}
    from (
        select distinct target_cases from targeted
        where target is not null
    ) as sizes
)

select
    targeted.* exclude (has_several_rates, lacks_rate, stated_target, counts_still_time, target_cases) replace (
        case when not counts_still_time then cutoff end as cutoff,
        case
            when lacks_rate
                then 'This metric depends on the recording''s rate, so its target in study.yml needs a rate_hz.'
            when counts_still_time and median is not null
                then
                    'The whole recording includes still time before and after the work, so it is not judged. '
                    || 'Use the step active or an annotated step.'
            else reason
        end as reason
    ),
    published.threshold as uncalibrated_threshold,
    published.side as uncalibrated_side,
    -- A published view cannot read study.yml, so fct_learning_curves finds these here.
    {{ acceptable }} as acceptable_failure_rate,
    {{ unacceptable }} as unacceptable_failure_rate,
    {{ score_limit }} as lc_cusum_limit,
    case when target is not null then error_rates.lc_cusum_power end as lc_cusum_power,
    case when target is not null then error_rates.lc_cusum_false_signal_rate end as lc_cusum_false_signal_rate
from targeted
left join {{ ref('published_thresholds') }} as published using (profile, metric)
left join error_rates on targeted.target_cases is not distinct from error_rates.target_cases
order by procedure, step, profile, metric, surgeon_id
