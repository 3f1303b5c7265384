{# Every mart's test: one row per value of its grain, and NULL, never NaN or infinity, for the undefined. #}
{% test unique_and_finite(model, grain, nullable=[]) %}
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
            if execute else []) if type == 'DOUBLE' %}
            or not isfinite("{{ name | replace('"', '""') }}")
        {% endfor %}
{% endtest %}
