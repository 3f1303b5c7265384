{#
    A Python model's rows under the calling mart's columns, or under those given as lists by type. dbt enforces no
    contract on Python, and a column that is empty or missing there has no type.
#}
{% macro typed_rows(relation, by_type=none) -%}
    {%- set columns = [] -%}
    {%- for type, names in (by_type or {}).items() %}{% for name in names -%}
        {%- set _ = columns.append({'name': name, 'data_type': type}) -%}
    {%- endfor %}{% endfor -%}
    {%- set columns = columns or (model.columns.values() if execute and model is defined else []) -%}
    select {% for column in columns %}"{{ column.name }}"::{{ column.data_type }} as "{{ column.name }}", {% else %}* {% endfor %}
    from (
        select * from {{ relation }}
        union all by name
        select {% for column in columns %}null as "{{ column.name }}", {% else %}null {% endfor %} where false
    )
{%- endmacro %}


{# Equal for names that differ only in case, spacing and punctuation. #}
{% macro name_key(text) -%}
    regexp_replace(lower({{ text }}), '[^\pL\pN]', '', 'g')
{%- endmacro %}


{# Joins a case's metric to the benchmark that leaves its surgeon out. #}
{% macro own_benchmark(metrics, benchmarks) -%}
    {{ metrics }}.procedure is not distinct from {{ benchmarks }}.procedure
    and {{ metrics }}.surgeon_id is not distinct from {{ benchmarks }}.surgeon_id
    and {{ metrics }}.step = {{ benchmarks }}.step
    and {{ metrics }}.profile = {{ benchmarks }}.profile
    and {{ metrics }}.metric = {{ benchmarks }}.metric
{%- endmacro %}


{# Whether a case's metric was recorded at the rate that its surgeon is judged at, or any rate will do. #}
{% macro is_like_rate(metrics, benchmarks) -%}
    ({{ metrics }}.like_rate_hz is not distinct from {{ benchmarks }}.like_rate_hz)
{%- endmacro %}


{# Whether a row of `stated_targets` is for a benchmark. Its rate matters only where the metric's does. #}
{% macro is_target_of(stated, benchmarks) -%}
    {{ stated }}.step = {{ benchmarks }}.step
    and {{ stated }}.profile = {{ benchmarks }}.profile
    and {{ stated }}.metric = {{ benchmarks }}.metric
    and ({{ stated }}.procedure is null or {{ stated }}.procedure = {{ benchmarks }}.procedure)
    and coalesce(are_like_rates({{ stated }}.rate_hz, {{ benchmarks }}.like_rate_hz), true)
{%- endmacro %}


{# NULL if any of the three is. #}
{% macro meets(value, target, better) -%}
    case {{ better }} when 'lower' then {{ value }} <= {{ target }} when 'higher' then {{ value }} >= {{ target }} end
{%- endmacro %}


{# The rows of `statistics.targets` in study.yml. #}
{% macro stated_targets() -%}
    select unnest({{ setting('statistics.targets', 'json') }}::struct(
        procedure varchar, step varchar, profile varchar, metric varchar, value double, better varchar,
        rate_hz double
    )[], recursive := true)
{%- endmacro %}
