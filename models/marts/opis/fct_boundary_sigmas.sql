{# For normal errors, sigma is this multiple of the median, or lower quartile, of the gaps between two marks. #}
{% set sigma_per_median = 1.0484 %}
{% set sigma_per_quartile = 2.2191 %}

with marks as (
    select
        marks.*,
        unnest(['start', 'stop']) as boundary,
        unnest([marks.start_s, marks.stop_s]) as at_s,
        -- Everyone agrees on where the recording begins and ends, which says nothing of their precision.
        unnest([
            marks.consensus_start_s <= coalesce(recordings.first_s, 0) + {{ time_tolerance_s() }},
            coalesce(marks.consensus_stop_s >= recordings.last_s - {{ time_tolerance_s() }}, false)
        ]) as is_edge
    from {{ ref('int_annotation_marks') }} as marks
    left join {{ ref('stg_study__recordings') }} as recordings using (case_id)
    where marks.annotator_count > 1
),

pairs as (
    select
        one.procedure,
        step,
        boundary,
        abs(one.at_s - other.at_s) as gap_s,
        -- An instance with n marks has n - 1 replicates, shared here between its pairs.
        2 / one.annotator_count as replicates
    from marks as one
    inner join marks as other using (case_id, step, match_number, boundary)
    where one.annotator < other.annotator and not one.is_edge
),

-- One wild annotator of three spoils two gaps in three, which only the lower quartile survives. So that
-- sets the limit of a plausible gap, and the median of the plausible ones gives sigma.
pools as (
    select
        procedure,
        step,
        boundary,
        round(sum(replicates))::bigint as replicate_count,
        greatest(
            {{ setting('annotations.gross_s') }}, 5 * {{ sigma_per_quartile }} * quantile_cont(gap_s, 0.25)
        ) as limit_s,
        list(gap_s) as gaps_s
    from pairs
    group by grouping sets ((procedure, step, boundary), (procedure, boundary), (procedure))
),

estimates as (
    select
        * exclude (gaps_s, limit_s),
        greatest(
            {{ setting('annotations.min_sigma_s') }},
            {{ sigma_per_median }} * list_median(list_filter(gaps_s, lambda gap_s: gap_s <= limit_s))
        ) as sigma_s
    from pools
),

boundaries as (
    select distinct
        procedure,
        step,
        unnest(['start', 'stop']) as boundary
    from {{ ref('int_annotation_marks') }}
)

select
    boundaries.*,
    coalesce(estimates.sigma_s, {{ setting('annotations.sigma_s') }}) as sigma_s,
    case
        when estimates.step is not null then 'estimated'
        when estimates.sigma_s is not null then 'pooled'
        else 'default'
    end as source,
    estimates.replicate_count
from boundaries
left join estimates
    on
        boundaries.procedure is not distinct from estimates.procedure
        and coalesce(boundaries.step = estimates.step, true)
        and coalesce(boundaries.boundary = estimates.boundary, true)
        and estimates.replicate_count >= {{ setting('annotations.min_replicates') }}
        and {{ setting('annotations.estimate_sigma', 'boolean') }}
qualify row_number() over (
    partition by boundaries.procedure, boundaries.step, boundaries.boundary
    order by estimates.step nulls last, estimates.boundary nulls last
) = 1
order by all
