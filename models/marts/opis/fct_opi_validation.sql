{% set alpha = 0.05 %}
{# Sums in a fixed order, so that each build gives the same last digit. #}
{% set in_order = 'order by case_id, step, start_s, stop_s' %}

select
    run_id,
    design,
    procedure,
    opi,
    true_sigma_s,
    assumed_sigma_s,
    count(*) as steps,
    count(hard_bias_pct) as nonzero_steps,
    100 * sum(reversed_draws) / sum(resamples) as reversed_pct,
    {%- for method, other in [('hard', 'expected'), ('expected', 'hard')] %}
        avg({{ method }}_nominal {{ in_order }}) as {{ method }}_nominal_mean,
        stddev_samp({{ method }}_nominal {{ in_order }}) as {{ method }}_nominal_sd,
        100 * count(*) filter (where {{ method }}_p_value < {{ alpha }}) / steps as {{ method }}_biased_pct,
        avg({{ method }}_bias_pct {{ in_order }}) as {{ method }}_bias_pct,
        100 * count(*) filter (where levene_p_value < {{ alpha }} and {{ method }}_sd > {{ other }}_sd)
        / steps as {{ method }}_more_variable_pct,
        avg({{ method }}_sd_pct {{ in_order }}) as {{ method }}_sd_pct,
    {%- endfor %}
    100 * count(*) filter (where difference_p_value < {{ alpha }}) / steps as different_pct,
    signed_rank_p_value(list(checks.hard_bias_pct - checks.expected_bias_pct)) as bias_p_value,
    signed_rank_p_value(list(checks.hard_sd_pct - checks.expected_sd_pct)) as sd_p_value
from {{ ref('fct_opi_validation_steps') }} as checks
where
    not exists (
        select 1 from {{ ref('fct_holds') }} as holds
        where
            holds.case_id = checks.case_id
            and coalesce(holds.step = checks.step, true)
            and coalesce(list_contains(holds.metrics, checks.opi), true)
    )
group by run_id, design, procedure, opi, true_sigma_s, assumed_sigma_s
order by design, procedure, opi, true_sigma_s, assumed_sigma_s
