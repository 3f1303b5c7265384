with bands as (
    select
        * exclude (
            better, target, target_source, uncalibrated_threshold, uncalibrated_side,
            acceptable_failure_rate, unacceptable_failure_rate, lc_cusum_limit
        )
    from ({{ statistics_rows('benchmarks') }})
),

stated as (
    {{ stated_targets() }}
),

directions as (
    select distinct
        name as metric,
        better
    from {{ ref('dim_metrics') }}
    where better is not null
),

targeted as (
    select
        bands.*,
        coalesce(for_procedure.better, for_all.better, directions.better) as better,
        coalesce(for_procedure.value, for_all.value) as stated_target,
        case directions.better when 'lower' then bands.p75 when 'higher' then bands.p25 end as worse_quartile
    from bands
    left join directions on bands.metric = directions.metric
    left join stated as for_procedure
        on
            (bands.procedure, bands.step, bands.profile, bands.metric)
            = (for_procedure.procedure, for_procedure.step, for_procedure.profile, for_procedure.metric)
            and for_procedure.procedure is not null
    left join stated as for_all
        on
            (bands.step, bands.profile, bands.metric) = (for_all.step, for_all.profile, for_all.metric)
            and for_all.procedure is null
)

select
    targeted.* exclude (stated_target, worse_quartile),
    coalesce(stated_target, worse_quartile) as target,
    case
        when stated_target is not null then 'study.yml'
        when worse_quartile is not null then 'reference_quartile'
    end as target_source,
    published.threshold as uncalibrated_threshold,
    published.side as uncalibrated_side,
    -- A published view cannot read study.yml, so fct_learning_curves finds these here.
    {%- for name in ['acceptable_failure_rate', 'unacceptable_failure_rate', 'lc_cusum_limit'] %}
        {{ setting('statistics.learning.' ~ name) }} as {{ name }},
    {%- endfor %}
from targeted
left join {{ ref('published_thresholds') }} as published using (profile, metric)
order by procedure, step, profile, metric, surgeon_id
