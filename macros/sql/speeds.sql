{#
    The samples of grid files, with the distance that each hand moved since the previous sample.

    A position is NULL in a gap, so no difference is taken across one. With no `order_by`, `lag` follows
    the files' own order, which spares a sort. That needs `preserve_insertion_order`, which profiles.yml sets.
#}
{% macro grid_travel(paths, order_by='') %}
    select
        *,
        {%- for hand in ['left', 'right'] %}
            sqrt({{ hand }}_dx * {{ hand }}_dx + {{ hand }}_dy * {{ hand }}_dy + {{ hand }}_dz * {{ hand }}_dz)
                as {{ hand }}_travel_mm{{ ',' if not loop.last }}
        {%- endfor %}
    from (
        select
            file_index,
            file_row_number as sample_number
            {%- for hand in ['left', 'right'] %}
                {%- for axis in 'xyz' %},
                    {{ hand }}_{{ axis }}_mm,
                    {{ hand }}_{{ axis }}_mm - lag({{ hand }}_{{ axis }}_mm) over ({{ order_by }}) as {{ hand }}_d{{ axis }}
                {%- endfor %}
            {%- endfor %}
        from read_parquet({{ paths }})
    )
{% endmacro %}


{# Pairs each row of `samples` with every segment of the batch that holds it. #}
{% macro join_segments(samples) %}
    inner join (
        -- Matching on blocks keeps the cost the same however many segments a case has.
        select
            *,
            unnest(range(first_sample // 1024, last_sample // 1024 + 1)) as sample_block
        from batch
    ) as segments
        on
            {{ samples }}.file_index = segments.file_index
            and {{ samples }}.sample_number // 1024 = segments.sample_block
            and {{ samples }}.sample_number between segments.first_sample and segments.last_sample
{% endmacro %}


{# One row per segment of the batch and sample: both hands' positions and speeds. #}
{% macro segment_samples() %}
    select
        segments.* exclude (file_index),
        samples.*,
        {%- for hand in ['left', 'right'] %}
            case
                when samples.sample_number > segments.first_sample then samples.{{ hand }}_travel_mm * segments.rate_hz
            end as {{ hand }}_speed_mm_s{{ ',' if not loop.last }}
        {%- endfor %}
    from ({{ grid_travel("getvariable('batch_paths')") }}) as samples
    {{ join_segments('samples') }}
{% endmacro %}


{# Speed that varies less than this is constant: its peaks and correlations would be of rounding errors. #}
{% macro steady_sd_mm_s() -%}
    1e-3
{%- endmacro %}
