{% set counted = 'count(*) filter (where is_reference and surgeon_id is not null)' %}
{% set below = 'range unbounded preceding exclude group' %}

with handed as not materialized (
    select
        metrics.*,
        coalesce(dim_cases.dominant_hand = 'left', false) as for_left_handers
    from {{ ref('fct_case_metrics') }} as metrics
    inner join {{ ref('dim_cases') }} as dim_cases using (case_id)
),

-- With its hands exchanged, a reference case also serves surgeons of the other dominant hand.
both_ways as (
    select
        *,
        false as is_mirrored
    from handed
    union all
    select
        * replace ({{ other_side('metric') }} as metric, not for_left_handers as for_left_handers),
        true as is_mirrored
    from handed
    where is_reference
),

ranked as (
    select
        *,
        -- Reference cases below this one, plus half of the equal ones, less the surgeon's own of each.
        (
            {{ counted }} over (everyone order by value) + {{ counted }} over (everyone order by value {{ below }})
            - {{ counted }} over (own order by value) - {{ counted }} over (own order by value {{ below }})
        ) / 2 as reference_rank
    from both_ways
    window
        everyone as (partition by procedure, step, profile, metric, for_left_handers),
        own as (partition by procedure, step, profile, metric, for_left_handers, surgeon_id)
)

select
    ranked.case_id,
    ranked.surgeon_id,
    ranked.procedure,
    ranked.case_number,
    ranked.step,
    ranked.profile,
    ranked.metric,
    ranked.value,
    benchmarks.better,
    case when benchmarks.median is not null then 100 * reference_rank / reference_cases end as percentile,
    case
        when value < p10 then 'below_p10'
        when value < p25 then 'p10_to_p25'
        when value <= p75 then 'p25_to_p75'
        when value <= p90 then 'p75_to_p90'
        when value > p90 then 'above_p90'
    end as band,
    benchmarks.target,
    {{ meets('value', 'target', 'better') }} as meets_target,
    benchmarks.cutoff,
    -- Not if(), which DuckDB 1.4 cannot read in a stored view.
    case when reference_mean < contrast_mean then value <= cutoff else value >= cutoff end as on_reference_side,
    benchmarks.reason
from ranked
inner join {{ ref('fct_benchmarks') }} as benchmarks on {{ own_benchmark('ranked', 'benchmarks') }}
where not ranked.is_mirrored
