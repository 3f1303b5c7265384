{{ config(materialized='view') }}

{% set recordings = ref('stg_study__recordings') %}
{# `dbt compile` may come before the first build. #}
{% set store, files, columns = stored_samples(recordings) if execute and load_relation(recordings) else [none] * 3 %}

{% if columns %}
    -- A filter on an expression of the file's name lets DuckDB pass over the other files.
    select
        map {
            {%- for case_id, file in fromjson(files).items() %}
                {{ sql_text(file.split('/')[-1]) }}: {{ sql_text(case_id) }},
            {%- endfor %}
        }[parse_filename(filename)] as case_id,
        time_s,
        duration_s,
        * exclude (time_s, duration_s)
    from read_parquet(
        -- Named one by one, since replaced files stay in the store for a while.
        [
            {%- for file in fromjson(files).values() %}
                {{ sql_text(store ~ file) }},
            {%- endfor %}
        ],
        -- Without a schema, DuckDB would take the first file's columns and types for those of all.
        schema = map {
            {%- for name in fromjson(columns) + ['duration_s'] %}
                {{ sql_text(name) }}: { 'name': {{ sql_text(name) }}, 'type': 'double', 'default_value': null },
            {%- endfor %}
        },
        hive_partitioning = false
    )
{% else %}
    select
        null::varchar as case_id,
        null::double as time_s,
        null::double as duration_s,
        {%- for hand in ['left', 'right'] %}
            {%- for axis in 'xyz' %}
                null::double as {{ hand }}_{{ axis }}_mm,
            {%- endfor %}
        {%- endfor %}
    where false
{% endif %}
