{# Joins the sigmas of a row's procedure and step, as `starts` and `stops`. #}
{% macro join_boundary_sigmas(row_alias) -%}
    {%- for end in ['start', 'stop'] %}
        left join {{ ref('int_boundary_sigmas') }} as {{ end }}s
            on
                {{ row_alias }}.procedure is not distinct from {{ end }}s.procedure
                and {{ row_alias }}.step = {{ end }}s.step and {{ end }}s.boundary = '{{ end }}'
    {%- endfor %}
{%- endmacro %}


{# The share of start_s to stop_s that lies on a recording. A boundary within one sample of its edge is on it. #}
{% macro recorded_fraction() -%}
    {%- set margin_s = '(interval_s + ' ~ time_tolerance_s() ~ ')' -%}
    {{ overlap_s('start_s', 'stop_s', 'first_s - ' ~ margin_s, 'last_s + ' ~ margin_s) }} / (stop_s - start_s)
{%- endmacro %}
