{% macro builds_models() %}
    {{ return(execute and flags.WHICH in ['build', 'run', 'seed', 'retry', 'clone']) }}
{% endmacro %}


{% macro is_trial() %}
    {{ return(invocation_args_dict.get('empty') or invocation_args_dict.get('sample')) }}
{% endmacro %}


{% macro start_build() %}
    {% if builds_models() %}
        {% set renew_store = flags.FULL_REFRESH and 'model.opihouse.stg_study__recordings' in selected_resources %}
        {% set is_as_published = run_query('select start_build(' ~ (true if renew_store else false) ~ ')')[0][0] %}
        {% do start_tracking_changes(is_as_published and not flags.FULL_REFRESH and not is_trial()) %}
    {% endif %}
{% endmacro %}


{# Hands the marts to `opihouse.building.lifecycle`, which publishes them if the command went well. #}
{% macro finish_build(results) %}
    {% if builds_models() %}
        {% set built_ins = [] %}
        {% for node in graph.nodes.values() if node.config.materialized != 'ephemeral' and is_built_in(node) %}
            {% do built_ins.append(node.unique_id) %}
        {% endfor %}
        {% set succeeded = not is_trial()
            and not results | rejectattr('status', 'in', ['success', 'pass', 'warn', 'no-op']) | list %}
        {% set relations = [] %}
        {% set marts = [] %}
        {% for node in graph.nodes.values() | sort(attribute='name')
            if node.resource_type in ['model', 'seed', 'snapshot'] and node.config.materialized != 'ephemeral' %}
            {% do relations.append(node.alias) %}
            {% if node.resource_type == 'model' and node.fqn[1] not in ['staging', 'intermediate'] %}
                {% do marts.append(describe_mart(node)) %}
            {% endif %}
        {% endfor %}
        {% set has_grids = run_query("from duckdb_tables() where table_name = 'int_grids'") | length %}
        {% set outcome = {
            'command': flags.WHICH,
            'succeeded': succeeded,
            'built_ins': built_ins | length,
            'built_ins_run': results | map(attribute='node.unique_id') | select('in', built_ins) | list | length,
            'changed': graph.get('opihouse_changed', []) | length,
            'relations': relations,
            'marts': marts,
            'macros': trace_macros() if succeeded and has_grids else none,
        } %}
        {% set reply = fromjson(run_query("select finish_build(" ~ sql_text(tojson(outcome)) ~ ")")[0][0]) %}
        {% if reply.error %}{% do exceptions.raise_database_error(reply.error) %}{% endif %}
        {% do log(reply.message, info=true) %}
    {% endif %}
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
        'built_in': is_built_in(node),
        'as_view': node.config.meta.get('publish_as_view', false),
    }) }}
{% endmacro %}


{# How many published views lie beneath this one, which must be created before it. #}
{% macro view_depth(node) %}
    {% set depths = [0] %}
    {% if node.config.meta.get('publish_as_view') %}
        {% for id in node.depends_on.nodes %}{% do depths.append(1 + view_depth(graph.nodes[id])) %}{% endfor %}
    {% endif %}
    {{ return(depths | max) }}
{% endmacro %}


{% macro sql_text(value) %}
    {{ return("'" ~ value.replace("'", "''") ~ "'") }}
{% endmacro %}
