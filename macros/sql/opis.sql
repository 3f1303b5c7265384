{# Joins the sigmas of a row's procedure and step, as `starts` and `stops`. #}
{% macro join_boundary_sigmas(row_alias) -%}
    {%- for end in ['start', 'stop'] %}
        left join {{ ref('int_boundary_sigmas') }} as {{ end }}s
            on
                {{ row_alias }}.procedure is not distinct from {{ end }}s.procedure
                and {{ row_alias }}.step = {{ end }}s.step and {{ end }}s.boundary = '{{ end }}'
    {%- endfor %}
{%- endmacro %}


{# How far beyond its first and last samples a recording reaches. #}
{% macro edge_margin_s() -%}
    ({{ convention('EDGE_MARGIN_SAMPLES') }} * interval_s + {{ convention('TIME_TOLERANCE_S') }})
{%- endmacro %}


{# The share of start_s to stop_s that lies on a recording. #}
{% macro recorded_fraction() -%}
    {{ overlap_s('start_s', 'stop_s', 'first_s - ' ~ edge_margin_s(), 'last_s + ' ~ edge_margin_s()) }} / (stop_s - start_s)
{%- endmacro %}
