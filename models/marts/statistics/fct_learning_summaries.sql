{% set key = 'procedure, surgeon_id, step, profile, metric' %}
{% set min_change = setting('statistics.learning.min_change') %}

with attempts as (
    select
        metrics.*,
        {{ is_like_rate('metrics', 'benchmarks') }} as is_like_rate
    from {{ ref('fct_case_metrics') }} as metrics
    inner join {{ ref('fct_benchmarks') }} as benchmarks on {{ own_benchmark('metrics', 'benchmarks') }}
    where metrics.surgeon_id is not null
),

curves as (
    select
        {{ key }},
        count(*) filter (where is_like_rate and case_number is null) as undated_cases,
        count(*) filter (where not is_like_rate) as other_rate_cases,
        coalesce(arg_min(is_reference, case_number) filter (where is_like_rate), false) as began_in_reference,
        -- Sorted lists, so that the sums below do not depend on the order in which threads deliver rows.
        list_sort(list((case_number::double, value)) filter (where is_like_rate and case_number is not null)) as points
    from attempts
    group by {{ key }}
),

described as (
    select
        * exclude (points),
        coalesce(len(points), 0) as cases,
        list_transform(points, lambda point: point[1]) as xs,
        list_transform(points, lambda point: point[2]) as ys,
        least({{ setting('statistics.learning.window_cases', 'bigint') }}, cases // 2) as window_cases
    from curves
),

sums as (
    select
        *,
        list_avg(xs) as mean_x,
        list_avg(ys) as mean_y,
        list_var_pop(xs) as variance_x,
        list_var_pop(ys) as variance_y,
        case when window_cases >= 2 then list_avg(ys[:window_cases]) end as early_mean,
        case when window_cases >= 2 then list_avg(ys[-window_cases:]) end as late_mean
    from described
),

fitted as (
    select
        *,
        case
            when cases >= 3
                then list_dot_product(
                    list_transform(xs, lambda x: x - mean_x), list_transform(ys, lambda y: y - mean_y)
                ) / (cases * variance_x)
        end as slope_per_case,
        t_quantile(0.975, if(cases >= 3, cases - 2, null)) as critical_t
    from sums
),

trends as (
    select
        *,
        critical_t * sqrt(greatest(variance_y / variance_x - slope_per_case ** 2, 0) / greatest(cases - 2, 1))
            as margin,
        late_mean - early_mean as change,
        {{ finite('100 * change / abs(early_mean)') }} as change_percent,
        abs(change) <= case
            -- A logarithm: a tenth of a typical LDLJ would be a sevenfold change in jerk.
            when metric in ('left_ldlj', 'right_ldlj') then ln(1 + {{ min_change }})
            else {{ min_change }} * abs(early_mean)
        end as is_level,
        not is_level and abs(slope_per_case) > margin and sign(slope_per_case) = sign(change) as has_changed
    from fitted
),

signals as (
    select {{ key }}, min(case_number) as proficient_at_case
    from {{ ref('fct_learning_curves') }}
    where target is not null and lc_cusum >= lc_cusum_limit
    group by {{ key }}
),

judged as (
    select
        trends.*,
        signals.proficient_at_case,
        benchmarks.target,
        benchmarks.better,
        benchmarks.shows_skill,
        benchmarks.like_rate_hz,
        benchmarks.lc_cusum_power,
        benchmarks.lc_cusum_false_signal_rate
    from trends
    inner join {{ ref('fct_benchmarks') }} as benchmarks on {{ own_benchmark('trends', 'benchmarks') }}
    left join signals on {{ own_benchmark('trends', 'signals') }}
)

select
    {{ key }},
    like_rate_hz,
    cases,
    undated_cases,
    other_rate_cases,
    window_cases,
    early_mean,
    late_mean,
    change_percent,
    slope_per_case,
    slope_per_case - margin as slope_ci_low,
    slope_per_case + margin as slope_ci_high,
    target,
    proficient_at_case,
    lc_cusum_power,
    lc_cusum_false_signal_rate,
    case
        when cases = 0 then 'order_unknown'
        when cases < {{ setting('statistics.learning.min_cases') }} then 'too_few_cases'
        when has_changed and not shows_skill then 'changing'
        when has_changed and (change > 0) = (better = 'higher') then 'progressive_adapter'
        when has_changed then 'declining'
        when not is_level then 'no_clear_change'
        when {{ meets('early_mean', 'target', 'better') }} then 'immediate_transfer'
        when began_in_reference and if(better is null, step != 'whole_recording', shows_skill) then 'immediate_transfer'
        else 'no_clear_change'
    end as pattern
from judged
order by {{ key }}
