{# The two hooks hand over to `opihouse.building.lifecycle`, which the plugin offers as SQL functions. #}
{% macro start_build() %}
    {% if builds_models() %}
        {% set needs_sources = 'model.opihouse.stg_' in selected_resources | join(' ') %}
        {% do call_lifecycle('start_build', {
            'load_sources': needs_sources and not env_var('OPIHOUSE_SOURCES_ARE_LOADED', ''),
            'full_refresh': flags.FULL_REFRESH or false,
        }) %}
    {% endif %}
{% endmacro %}


{% macro finish_build(results) %}
    {% if builds_models() %}
        {% set relations, built_ins, models, marts = {}, [], [], [] %}
        {% for node in graph.nodes.values() | sort(attribute='name') if is_buildable(node) %}
            {% do relations.update({node.unique_id: node.schema ~ '.' ~ node.alias}) %}
            {# The verdicts read own_metrics, so it is never published without them. #}
            {% if is_built_in(node) or node.name == 'own_metrics' %}{% do built_ins.append(node.unique_id) %}{% endif %}
            {% if node.resource_type == 'model' %}
                {% do models.append(node.unique_id) %}
                {% if node.fqn[1] not in ['staging', 'intermediate'] %}{% do marts.append(describe_mart(node)) %}{% endif %}
            {% endif %}
        {% endfor %}
        {% set is_trial = invocation_args_dict.get('empty') or invocation_args_dict.get('sample') %}
        {% set succeeded = flags.WHICH == 'build' and not is_trial
            and not results | rejectattr('status', 'in', ['success', 'pass', 'warn', 'no-op']) | list %}
        {% set has_grids = run_query("from duckdb_tables() where table_name = 'int_grids'") | length %}
        {% do call_lifecycle('finish_build', {
            'succeeded': succeeded,
            'run': results | map(attribute='node.unique_id') | list,
            'built_ins': built_ins,
            'models': models,
            'relations': relations,
            'marts': marts,
            'macros': trace_macros() if succeeded and has_grids else none,
        }) %}
    {% endif %}
{% endmacro %}


{% macro builds_models() %}
    {{ return(execute and flags.WHICH in ['build', 'run', 'seed', 'retry', 'clone']) }}
{% endmacro %}


{# The work database is left first, since the function may replace its file. #}
{% macro call_lifecycle(function, arguments) %}
    {% set reply = fromjson(run_query('use memory; select ' ~ function ~ '(' ~ sql_text(tojson(arguments)) ~ ')')[0][0]) %}
    {% if reply.error %}{% do exceptions.raise_database_error(reply.error) %}{% endif %}
    {% if reply.message %}{% do log(reply.message, info=true) %}{% endif %}
{% endmacro %}


{# dbt passes over the others, even when nothing is selected. #}
{% macro is_buildable(node) %}
    {{ return(node.config.enabled and node.config.materialized != 'ephemeral'
        and (node.resource_type == 'seed' or node.raw_code | trim != '')) }}
{% endmacro %}


{# Part of opihouse itself, as opposed to a model that an analyst added on top. #}
{% macro is_built_in(node) %}
    {{ return(node.package_name == 'opihouse'
        and (node.resource_type == 'seed' or node.fqn[1] in ['staging', 'intermediate', 'marts'])) }}
{% endmacro %}


{% macro describe_mart(node) %}
    {% set columns = {} %}
    {% for name, column in node.columns.items() %}
        {% do columns.update({name: column.description}) %}
    {% endfor %}
    {{ return({
        'name': node.alias,
        'schema': node.schema,
        'description': node.description,
        'columns': columns,
        'other_columns': node.config.meta.get('other_columns'),
        'depth': view_depth(node),
        'as_view': node.config.meta.get('publish_as_view', false),
    }) }}
{% endmacro %}


{# How many published views lie beneath this one, which must be created before it. #}
{% macro view_depth(node) %}
    {% set depths = [0] %}
    {% if node.config.meta.get('publish_as_view') %}
        {% for id in node.depends_on.nodes if id in graph.nodes %}
            {% do depths.append(1 + view_depth(graph.nodes[id])) %}
        {% endfor %}
    {% endif %}
    {{ return(depths | max) }}
{% endmacro %}


{% macro sql_text(value) %}
    {{ return("'" ~ value.replace("'", "''") ~ "'") }}
{% endmacro %}
