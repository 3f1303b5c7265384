-- depends_on: {{ ref('int_profile_segments') }}
{% for hand in ['left', 'right'] %}
    select
        work_key,
        '{{ hand }}' as hand,
        count({{ hand }}_speed_mm_s) as speed_count,
        avg({{ hand }}_speed_mm_s) as speed_mean_mm_s,
        stddev_pop({{ hand }}_speed_mm_s) as speed_sd_mm_s,
        quantile_cont({{ hand }}_speed_mm_s, [0.1, 0.25]) as speed_p10_p25_mm_s,
        avg(({{ hand }}_speed_mm_s < dwell_speed_mm_s)::integer) as dwell_fraction,
        [
            {%- for axis in 'xyz' %}
                max({{ hand }}_{{ axis }}_mm) - min({{ hand }}_{{ axis }}_mm){{ ',' if not loop.last }}
            {%- endfor %}
        ] as extent_mm,
        [
            {%- for axis in 'xyz' %}
                arg_max({{ hand }}_{{ axis }}_mm, sample_number)
                - arg_min({{ hand }}_{{ axis }}_mm, sample_number){{ ',' if not loop.last }}
            {%- endfor %}
        ] as displacement_mm
    from ({{ segment_samples() }})
    group by work_key
    {{ 'union all' if not loop.last }}
{% endfor %}
