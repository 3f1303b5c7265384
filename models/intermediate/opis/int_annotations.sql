{{ config(materialized='ephemeral') }}

with marks as (select * from {{ ref('int_annotation_marks') }})

select
    marks.case_id,
    marks.step,
    marks.annotator_id,
    marks.start_s,
    marks.stop_s,
    if(is_kept, consensus_start_s, null) as segment_start_s,
    if(is_kept, consensus_stop_s, null) as segment_stop_s,
    annotator_count,
    voter_count,
    {%- for end in ['start', 'stop'] %}
        if(annotator_count > 1, marks.{{ end }}_s - segment_{{ end }}_s, null) as {{ end }}_offset_s,
        coalesce(
            spread_factor * abs({{ end }}_offset_s) > greatest(
                {{ setting('annotations.gross_s') }},
                {{ setting('annotations.gross_sigmas') }} * coalesce(stated_sigma_s, {{ end }}s.sigma_s)
            ),
            false
        ) as {{ end }}_is_gross,
    {%- endfor %}
    marks.source_file,
    marks.source_line::bigint as source_line
from marks
{{ join_boundary_sigmas('marks') }}
