{# One of `int_statistics`' tables, as rows. Casting to the calling mart's columns types an empty one too. #}
{% macro statistics_rows(name) -%}
    select unnest({{ name }}::struct(
        {%- for column in (model.columns.values() if execute and model is defined else []) -%}
            "{{ column.name }}" {{ column.data_type }}{{ ', ' if not loop.last }}
        {%- endfor -%}
    )[], recursive := true)
    from {{ ref('int_statistics') }}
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


{# The fastest of like recordings is at most this many times as fast as the slowest. #}
{% macro like_rate_ratio() -%}
    1.1
{%- endmacro %}


{# Whether a row of `stated_targets` is for a benchmark. Its rate matters only where the metric's does. #}
{% macro is_target_of(stated, benchmarks) -%}
    {{ stated }}.step = {{ benchmarks }}.step
    and {{ stated }}.profile = {{ benchmarks }}.profile
    and {{ stated }}.metric = {{ benchmarks }}.metric
    and ({{ stated }}.procedure is null or {{ stated }}.procedure = {{ benchmarks }}.procedure)
    and coalesce(abs(ln({{ stated }}.rate_hz / {{ benchmarks }}.like_rate_hz)) <= ln({{ like_rate_ratio() }}), true)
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
