{# A value of study.yml, or its default, such as `setting('gaps.bridge_s')`. #}
{% macro setting(path, type='double') -%}
    ({{ study_settings() }} ->> '$.{{ path }}')::{{ type }}
{%- endmacro %}


{# All settings, as JSON. A unit test sees the defaults whatever the study says, unless it overrides this. #}
{% macro study_settings() -%}
    getvariable('{{ "default_settings" if model is defined and model.resource_type == "unit_test" else "settings" }}')
{%- endmacro %}


{# Identifies a row of a cached model's work by all of its values. #}
{% macro work_key(row_alias) -%}
    md5_number({{ row_alias }}::varchar)
{%- endmacro %}


{# DuckDB gives NaN or infinity for some undefined values, and NaN compares above every threshold. #}
{% macro finite(expression) -%}
    case when isfinite({{ expression }}) then {{ expression }} end
{%- endmacro %}


{# A number of opihouse_udfs/conventions.py, such as `convention('TIME_TOLERANCE_S')`. #}
{% macro convention(name) -%}
    getvariable('{{ name }}')::double
{%- endmacro %}
