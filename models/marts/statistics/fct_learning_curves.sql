{# The target is the same along a curve. As a key, it lets a filter on it skip the other curves. #}
{% set curve = 'partition by procedure, surgeon_id, step, profile, metric, target' %}

with attempts as (
    select
        metrics.* exclude (expertise, is_reference, instances),
        benchmarks.target,
        benchmarks.lc_cusum_limit,
        {{ meets('value', 'target', 'better') }} as meets_target,
        -- The log-likelihood ratio of proficient against still learning.
        case meets_target
            when true then ln((1 - acceptable_failure_rate) / (1 - unacceptable_failure_rate))
            when false then ln(acceptable_failure_rate / unacceptable_failure_rate)
        end as evidence
    from {{ ref('fct_case_metrics') }} as metrics
    inner join {{ ref('fct_benchmarks') }} as benchmarks on {{ own_benchmark('metrics', 'benchmarks') }}
    where metrics.case_number is not null and {{ is_like_rate('metrics', 'benchmarks') }}
),

running as (
    select
        * exclude (evidence),
        avg(value) over recent as moving_mean,
        median(value) over recent as moving_median,
        sum(value) over so_far - count(*) over so_far * avg(value) over ({{ curve }}) as noisy_cusum,
        1e-13 * sum(abs(value)) over ({{ curve }}) as rounding_error,
        sum(evidence) over so_far as total_evidence
    from attempts
    window
        so_far as ({{ curve }} order by case_number rows unbounded preceding),
        recent as ({{ curve }} order by case_number rows 4 preceding)
)

select
    * exclude (noisy_cusum, rounding_error, total_evidence),
    -- Where the two sums cancel, as in the last case, what is left depends on the order of addition.
    case when abs(noisy_cusum) > rounding_error then noisy_cusum else 0 end as cusum,
    -- A score that is held at zero from below is the total less its lowest point so far.
    total_evidence - least(0, min(total_evidence) over ({{ curve }} order by case_number)) as lc_cusum
from running
