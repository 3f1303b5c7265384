with marks as (
    select
        annotations.case_id,
        cases.procedure,
        annotations.step,
        annotations.start_s,
        annotations.stop_s,
        annotations.sigma_s,
        annotations.annotator_id,
        -- Rows that name nobody are one annotator's.
        coalesce(annotations.annotator_id, '') as annotator,
        annotations.source_file,
        annotations.source_line
    from {{ ref('stg_study__annotations') }} as annotations
    inner join {{ ref('stg_study__cases') }} as cases using (case_id)
),

steps as (
    select
        case_id,
        step,
        list(distinct annotator) as markers,
        len(markers) > 1 and not (len(markers) = count(*) and max(start_s) < min(stop_s)) as needs_matching
    from marks
    group by case_id, step
),

replicators as (
    select distinct
        case_id,
        unnest(markers) as annotator
    from steps
    where len(markers) > 1
),

-- Someone who left a step out votes against it only if they repeat others' work on this case and use the
-- step elsewhere, so annotators may divide the steps between them.
panels as (
    select
        case_id,
        step,
        list(annotator) as panel
    from replicators
    inner join (select distinct step, annotator from marks) as habits using (annotator)
    semi join steps using (case_id, step)
    group by case_id, step
),

unclear as (
    select
        case_id,
        step,
        list({ 'annotator': annotator, 'start_s': start_s, 'stop_s': stop_s } order by annotator, start_s, stop_s)
            as found
    from marks
    inner join steps using (case_id, step)
    where needs_matching
    group by case_id, step
),

matches as (
    select
        case_id,
        step,
        unnest(found, recursive := true),
        unnest(match_instances(found, {{ setting('annotations.match_slack_s') }}), recursive := true)
    from unclear
),

matched as (
    select
        marks.*,
        len(steps.markers) as marker_count,
        list_sort(list_distinct(list_concat(steps.markers, panels.panel))) as voters,
        coalesce(matches.is_lead, true) as is_lead,
        case
            when steps.needs_matching then matches.match_number
            when len(steps.markers) > 1 then 0
            else dense_rank() over (partition by case_id, step order by start_s, stop_s)
        end as match_number
    from marks
    inner join steps using (case_id, step)
    left join panels using (case_id, step)
    left join matches using (case_id, step, annotator, start_s, stop_s)
),

instances as (
    select
        case_id,
        step,
        match_number,
        median(start_s) as consensus_start_s,
        median(stop_s) as consensus_stop_s,
        median(sigma_s) as stated_sigma_s,
        list(annotator) as supporters,
        any_value(len(voters)) as voter_count,
        -- A majority decides. The lead annotator settles a tie, and a step on whose place no half agrees.
        2 * count(*) > voter_count or (
            bool_or(is_lead)
            and 2 * any_value(marker_count) >= voter_count
            and (2 * count(*) = voter_count or 2 * max(count(*)) over (partition by case_id, step) < voter_count)
        ) as is_kept
    from matched
    group by case_id, step, match_number
)

select
    * exclude (marker_count, is_lead, supporters),
    len(supporters) as annotator_count,
    -- Two annotators are each only half of their disagreement away from their median.
    if(len(supporters) = 2, 2, 1) as spread_factor,
    list_filter(voters, lambda voter: not list_contains(supporters, voter)) as absent_voters
from matched
inner join instances using (case_id, step, match_number)
