{#
    A table or view made in one statement. dbt's own build under a temporary name and swap, which costs
    several times as much and protects nothing here: readers only ever see the published file.
#}
{% materialization lean_table, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {{ return(replace_relation('table')) }}
{% endmaterialization %}


{% materialization lean_view, adapter='duckdb' %}
    {{ return(replace_relation('view')) }}
{% endmaterialization %}


{% macro replace_relation(kind) %}
    {% set relation = this.incorporate(type=kind) %}
    {% set existing = load_cached_relation(this) %}
    {% if existing and existing.type != kind %}{% do adapter.drop_relation(existing) %}{% endif %}
    {% if pre_hooks %}{{ run_hooks(pre_hooks) }}{% endif %}

    {% if model.language == 'python' %}
        {% call statement('main', language='python') -%}
{{ compiled_code }}

def materialize(rows, connection):
    connection.register("model_rows", rows)
    connection.execute('create or replace table {{ relation }} as from model_rows')
        {%- endcall %}
    {% else %}
        {% call statement('main') %}
            create or replace {{ kind }} {{ relation }} as (
                {{ compiled_code }}
            );
            {% if model.contract.enforced %}{{ check_contract(relation) }}{% endif %}
        {% endcall %}
    {% endif %}

    {% if post_hooks %}{{ run_hooks(post_hooks) }}{% endif %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# A mart that describes `other_columns` in its meta may hold a user's columns beside the declared ones. #}
{% macro check_contract(relation) %}
    select error(
        'The contract of {{ relation.identifier }} is broken: ' || string_agg(
            concat(column_name, ' is ', coalesce(column_type, 'absent'), ', declared ', coalesce(declared, 'nowhere')),
            '; '
        )
    )
    from (describe {{ relation }})
    {{ 'right' if model.config.meta.get('other_columns') else 'full' }} join (
        values {% for name, column in model.columns.items() -%}
            ('{{ name }}', typeof(null::{{ column.data_type }})){{ ', ' if not loop.last }}
        {%- endfor %}
    ) as contract (column_name, declared) using (column_name)
    where column_type is distinct from declared
    having count(*) > 0
{% endmacro %}
