{# Every mart's test: one row per value of its grain, and NULL, never NaN or infinity, for the undefined. #}
{% test unique_and_finite(model, grain, nullable=[]) %}
    {# `dbt compile` and `dbt docs generate` may come before the first build. #}
    {% set is_run = execute and flags.WHICH not in ['compile', 'generate'] %}
    select 'repeated key' as fault, ({{ grain | join(', ') }}, null)::varchar as example
    from {{ model }}
    group by {{ grain | join(', ') }}
    having count(*) > 1

    union all

    select 'null key or non-finite value', ({{ grain | join(', ') }}, null)::varchar
    from {{ model }}
    where false
        {% for column in grain if column not in nullable %} or {{ column }} is null{% endfor %}
        {% for name, type in (run_query('select column_name, column_type from (describe from ' ~ model ~ ')')
            if is_run else []) if type == 'DOUBLE' %}
            or not isfinite("{{ name | replace('"', '""') }}")
        {% endfor %}
{% endtest %}
