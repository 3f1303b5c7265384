{% macro builds_models() %}
    {{ return(execute and flags.WHICH in ['build', 'run', 'seed', 'retry', 'clone']) }}
{% endmacro %}


{# Part of opihouse itself, as opposed to a model that an analyst added on top. #}
{% macro built_in_ids() %}
    {% set ids = [] %}
    {% for node in graph.nodes.values() if node.package_name == 'opihouse' %}
        {% if node.resource_type != 'operation'
            and node.config.materialized != 'ephemeral'
            and (node.resource_type == 'seed' or node.original_file_path.replace('\\', '/').split('/')[1]
                in ['staging', 'intermediate', 'marts']) %}
            {% do ids.append(node.unique_id) %}
        {% endif %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{% macro start_build() %}
    {% if builds_models() %}
        {% set clear_store = flags.FULL_REFRESH and 'model.opihouse.stg_study__recordings' in selected_resources %}
        select start_build({{ 'true' if clear_store else 'false' }})
    {% endif %}
{% endmacro %}


{# Hands the marts to `opihouse.building.lifecycle`, which publishes them if the command went well. #}
{% macro finish_build(results) %}
    {% if builds_models() %}
        {% set built_ins = built_in_ids() %}
        {% set succeeded = not invocation_args_dict.get('empty') and not invocation_args_dict.get('sample')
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
        {% set outcome = {
            'command': flags.WHICH,
            'succeeded': succeeded,
            'built_ins': built_ins | length,
            'built_ins_run': results | map(attribute='node.unique_id') | select('in', built_ins) | list | length,
            'relations': relations,
            'marts': marts,
            'macros': trace_macros() if succeeded else none,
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
        'as_view': node.config.meta.get('publish_as_view', false),
    }) }}
{% endmacro %}


{% macro sql_text(value) %}
    {{ return("'" ~ value.replace("'", "''") ~ "'") }}
{% endmacro %}
