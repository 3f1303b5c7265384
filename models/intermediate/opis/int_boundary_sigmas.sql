{# For normal errors, sigma is this multiple of the median gap between two annotators' marks. #}
{% set sigma_per_median = 1.0484 %}
{% set outlying_medians = 5 %}
{% set tolerance_s = convention('TIME_TOLERANCE_S') %}

with marks as (
    select
        marks.*,
        unnest(['start', 'stop']) as boundary,
        unnest([marks.start_s, marks.stop_s]) as at_s,
        -- Everyone agrees on where the recording begins and ends, which says nothing of their precision.
        unnest([
            marks.consensus_start_s <= coalesce(recordings.first_s, 0) + {{ tolerance_s }},
            coalesce(marks.consensus_stop_s >= recordings.last_s - {{ tolerance_s }}, false)
        ]) as is_edge
    from {{ ref('int_annotation_marks') }} as marks
    left join {{ ref('int_recordings') }} as recordings using (case_id)
    where marks.annotator_count > 1
),

pairs as (
    select
        one.procedure,
        -- Each pair counts for its step, for its boundary in any step, and for the whole procedure.
        unnest([one.step, null, null]) as step,
        unnest([one.boundary, one.boundary, null]) as boundary,
        [one.annotator, other.annotator] as annotators,
        one.annotator_count,
        abs(one.at_s - other.at_s) as gap_s
    from marks as one
    inner join marks as other using (case_id, step, match_number, boundary)
    where one.annotator < other.annotator and not one.is_edge
),

pooled as (
    select
        *,
        dense_rank() over (order by procedure, step, boundary) as pool
    from pairs
),

members as (
    select distinct
        pool,
        unnest(annotators) as annotator
    from pooled
),

-- One annotator of three who is always far off spoils two gaps in three, which no median survives.
suspects as (
    select
        pool,
        annotator,
        median(gap_s) filter (where list_contains(annotators, annotator)) as own_gap_s,
        median(gap_s) filter (where not list_contains(annotators, annotator)) as others_gap_s
    from pooled
    inner join members using (pool)
    where annotator_count > 2
    group by pool, annotator
    having own_gap_s > {{ setting('annotations.gross_s') }} and own_gap_s > {{ outlying_medians }} * others_gap_s
    qualify row_number() over (partition by pool order by others_gap_s, annotator) = 1
),

trusted as (
    select
        pooled.*,
        if(list_contains(annotators, suspects.annotator), null, gap_s) as trusted_gap_s
    from pooled
    left join suspects using (pool)
),

limits as (
    select
        pool,
        greatest({{ setting('annotations.gross_s') }}, {{ outlying_medians }} * median(trusted_gap_s)) as limit_s
    from trusted
    group by pool
),

estimates as (
    select
        procedure,
        step,
        boundary,
        -- An instance with n marks has n - 1 replicates, shared here between its pairs.
        round(sum(2 / annotator_count))::bigint as replicate_count,
        greatest(
            {{ setting('annotations.min_sigma_s') }},
            {{ sigma_per_median }} * median(trusted_gap_s) filter (where trusted_gap_s <= limit_s)
        ) as sigma_s
    from trusted
    inner join limits using (pool)
    group by procedure, step, boundary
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
qualify
    row_number() over (
        partition by boundaries.procedure, boundaries.step, boundaries.boundary
        order by estimates.step nulls last, estimates.boundary nulls last
    ) = 1
order by all
