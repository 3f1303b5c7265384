{% set key = 'procedure, surgeon_id, step, profile, metric' %}
{% set min_change = setting('statistics.learning.min_change') %}

with attempts as (
    select
        metrics.*,
        {{ is_like_rate('metrics', 'benchmarks') }} as is_like_rate,
        case when is_like_rate then case_number end as curve_number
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
        count(curve_number) as cases,
        -- In order, so that no sum depends on the order in which threads deliver rows.
        list(value order by curve_number) filter (where curve_number is not null) as ordered_values,
        case when cases >= 3 then regr_slope(value, curve_number order by curve_number) end as slope_per_case,
        var_pop(curve_number order by curve_number) as number_variance,
        t_quantile(0.975, if(cases >= 3, cases - 2, null)) as critical_t
    from attempts
    group by {{ key }}
),

trends as (
    select
        *,
        least({{ setting('statistics.learning.window_cases', 'bigint') }}, cases // 2) as window_cases,
        case when window_cases >= 2 then list_avg(ordered_values[:window_cases]) end as early_mean,
        case when window_cases >= 2 then list_avg(ordered_values[-window_cases:]) end as late_mean,
        greatest(list_var_pop(ordered_values) / number_variance - slope_per_case ** 2, 0) as scatter,
        critical_t * sqrt(scatter / greatest(cases - 2, 1)) as margin,
        late_mean - early_mean as change,
        {{ finite('100 * change / abs(early_mean)') }} as change_percent,
        abs(change) <= case
            -- A logarithm: a tenth of a typical LDLJ would be a sevenfold change in jerk.
            when metric in ('left_ldlj', 'right_ldlj') then ln(1 + {{ min_change }})
            else {{ min_change }} * abs(early_mean)
        end as is_level,
        not is_level and abs(slope_per_case) > margin and sign(slope_per_case) = sign(change) as has_changed
    from curves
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
        benchmarks.* exclude ({{ key }})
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
        -- What a whole case has without a direction, such as the patient's age, may not be the surgeon's doing.
        when better is null and step = '{{ whole_case() }}' then 'no_clear_change'
        when began_in_reference and if(better is null, step != 'whole_recording', shows_skill) then 'immediate_transfer'
        else 'no_clear_change'
    end as pattern
from judged
order by {{ key }}
