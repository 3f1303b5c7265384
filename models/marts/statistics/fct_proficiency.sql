{% set counted = 'count(*) filter (where is_reference and surgeon_id is not null)' %}
{% set below = 'range unbounded preceding exclude group' %}

with handed as not materialized (
    select
        metrics.*,
        coalesce(dim_cases.dominant_hand = 'left', false) as for_left_handers,
        catalogue.other_hand
    from {{ ref('fct_case_metrics') }} as metrics
    inner join {{ ref('dim_cases') }} as dim_cases using (case_id)
    left join {{ ref('dim_metrics') }} as catalogue
        on metrics.metric = catalogue.name and catalogue.other_hand is not null
),

-- With its hands exchanged, a reference case also serves surgeons of the other dominant hand.
both_ways as (
    select
        *,
        false as is_mirrored
    from handed
    union all
    select
        * replace (coalesce(other_hand, metric) as metric, not for_left_handers as for_left_handers),
        true as is_mirrored
    from handed
    where is_reference
),

ranked as (
    select
        *,
        -- Each leaves out the surgeon's own reference cases.
        {{ counted }} over (everyone order by value {{ below }})
        - {{ counted }} over (own order by value {{ below }}) as cases_below,
        {{ counted }} over (everyone order by value) - {{ counted }} over (own order by value) as cases_not_above
    from both_ways
    window
        everyone as (partition by procedure, step, profile, metric, like_rate_hz, for_left_handers),
        own as (partition by procedure, step, profile, metric, like_rate_hz, for_left_handers, surgeon_id)
),

compared as (
    select
        ranked.*,
        benchmarks.* exclude (procedure, surgeon_id, step, profile, metric, like_rate_hz, target, cutoff),
        benchmarks.like_rate_hz as judged_rate_hz,
        {{ is_like_rate('ranked', 'benchmarks') }} as is_like_rate,
        case when is_like_rate then benchmarks.target end as like_target,
        case when is_like_rate then benchmarks.cutoff end as like_cutoff,
        case when is_like_rate and benchmarks.median is not null then reference_cases end as like_cases,
        100 * cases_below / like_cases as percent_below,
        100 * (like_cases - cases_not_above) / like_cases as percent_above
    from ranked
    inner join {{ ref('fct_benchmarks') }} as benchmarks on {{ own_benchmark('ranked', 'benchmarks') }}
    where not ranked.is_mirrored
)

select
    case_id,
    surgeon_id,
    procedure,
    case_number,
    step,
    profile,
    metric,
    value,
    is_like_rate,
    better,
    50 * (cases_below + cases_not_above) / like_cases as percentile,
    {%- for name, side in [('better', 'lower'), ('worse', 'higher')] %}
        case
            when like_target is null or reference_does_worse then null
            when better = '{{ side }}' then percent_above
            else percent_below
        end as {{ name }}_than_percent,
    {%- endfor %}
    case
        when not is_like_rate then null
        when value < p10 then 'below_p10'
        when value < p25 then 'p10_to_p25'
        when value <= p75 then 'p25_to_p75'
        when value <= p90 then 'p75_to_p90'
        when value > p90 then 'above_p90'
    end as band,
    like_target as target,
    {{ meets('value', 'like_target', 'better') }} as meets_target,
    like_cutoff as cutoff,
    -- Not if(), which DuckDB 1.4 cannot read in a stored view.
    case
        when reference_mean < contrast_mean then value <= like_cutoff else value >= like_cutoff
    end as on_reference_side,
    case
        when is_like_rate then reason
        when like_rate_hz is null or judged_rate_hz is null
            then 'This metric depends on the recording''s rate, and only some of the surgeon''s cases have a robot log.'
        else printf(
            'This metric depends on the recording''s rate. The case is at %g Hz, and its surgeon is judged at %g Hz.',
            like_rate_hz, judged_rate_hz
        )
    end as reason
from compared
