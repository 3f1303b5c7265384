{# The step of a value that belongs to no span of time, such as a rating of the case or an outcome. #}
{% macro whole_case() -%}
    whole_case
{%- endmacro %}


{# The columns of `int_case_metrics` that are no metrics. #}
{% macro case_metric_keys() -%}
    case_id, surgeon_id, procedure, expertise, is_reference, case_number, step, profile, instances
{%- endmacro %}


{# The rows of the study's own_metrics model. `opihouse.building.own_models` says whether there is one. #}
{% macro own_metric_rows() -%}
    {% if study is defined and study.has_own_metrics is defined -%}
        select * from {{ ref('own_metrics') }}
    {%- else -%}
        select '' as case_id, '' as step, '' as metric, 0 as value where false
    {%- endif %}
{%- endmacro %}


{# The rows of `metrics` in study.yml. #}
{% macro stated_metrics() -%}
    select
        key as name,
        {%- for name in ['label', 'unit', 'better', 'definition'] %}
            value ->> '{{ name }}' as {{ name }},
        {%- endfor %}
        (value ->> 'depends_on_rate')::boolean as depends_on_rate
    from json_each({{ setting('metrics', 'json') }})
{%- endmacro %}


{# Whether a hold keeps out all that was measured in a case's step. #}
{% macro holds_whole_step(holds, measured) -%}
    {{ measured }}.case_id = {{ holds }}.case_id
    and coalesce({{ measured }}.step = {{ holds }}.step, true)
    and {{ holds }}.metrics is null
{%- endmacro %}
