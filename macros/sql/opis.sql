{# Joins the sigmas of a row's procedure and step, as `starts` and `stops`. #}
{% macro join_boundary_sigmas(row_alias) -%}
    {%- for end in ['start', 'stop'] %}
        left join {{ ref('fct_boundary_sigmas') }} as {{ end }}s
            on
                {{ row_alias }}.procedure is not distinct from {{ end }}s.procedure
                and {{ row_alias }}.step = {{ end }}s.step and {{ end }}s.boundary = '{{ end }}'
    {%- endfor %}
{%- endmacro %}
