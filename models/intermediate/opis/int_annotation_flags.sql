{{ config(materialized='ephemeral') }}

with marks as (select * from {{ ref('int_annotations') }}),

flags as (
    {%- for end in ['start', 'stop'] %}
        select
            case_id,
            step,
            annotator_id,
            '{{ end }}' as kind,
            start_s,
            stop_s,
            {{ end }}_offset_s as offset_s,
            source_file,
            source_line
        from marks
        where {{ end }}_is_gross
        union all
    {%- endfor %}
    select case_id, step, annotator_id, 'extra', start_s, stop_s, null, source_file, source_line
    from marks
    where segment_start_s is null
    union all
    select distinct
        case_id,
        step,
        nullif(unnest(absent_voters), ''),
        'missed',
        consensus_start_s,
        consensus_stop_s,
        null,
        source_file,
        null
    from {{ ref('int_annotation_marks') }}
    where is_kept
)

select * from flags
