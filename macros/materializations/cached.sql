{#
    Computes each row of a work model once, in bounded batches, and keeps the result for as long as that
    row and the code stay the same. A killed build resumes after its last batch.

    The work model is named by `meta.work`. It has `work_key`, which changes with any of its values (see the
    `work_key` macro), a store `file` and that file's `sample_count`. A row without a key is passed over.

    The cached model reads the work from the table `batch`, which adds the file's `path` and its `file_index`
    in the variable `batch_paths`. It returns one or more rows for each `work_key`, and declares its columns'
    types in YAML.
#}
{% materialization cached, adapter='duckdb' %}
    {% set samples_per_batch = 2000000 %}
    {% set opening_cost_samples = 5000 %}
    {% set relation = this.incorporate(type='table') %}
    {% set work %}
        (from {{ this.replace_path(identifier=model.config.meta.work) }} where work_key is not null)
    {% endset %}

    {% set code = [compiled_code] %}
    {% for parent in model.depends_on.nodes %}{% do code.append(graph.nodes[parent].raw_code) %}{% endfor %}
    {% set columns %}
        {% for name, column in model.columns.items() %}"{{ name }}" {{ column.data_type }}, {% endfor %}
    {% endset %}
    {% set version, stored_version = run_query(
        "select 'v' || getvariable('code_version') || '" ~ local_md5(code | join ~ columns) ~ "', (select comment
        from duckdb_tables() where database_name = 'work' and table_name = '" ~ this.identifier ~ "')"
    )[0] %}

    {% call statement('main', fetch_result=true) %}
        {% if version != stored_version or flags.FULL_REFRESH %}
            create or replace table {{ relation }} ({{ columns }});
            comment on table {{ relation }} is '{{ version }}';
        {% endif %}
        delete from {{ relation }} where work_key not in (select work_key from {{ work }});

        create or replace temp table pending as
        with work as (from {{ work }} anti join {{ relation }} using (work_key)),

        files as (
            select
                file,
                sum(max(sample_count) + {{ opening_cost_samples }}) over (order by file)
                    // {{ samples_per_batch }} as batch_number
            from work
            group by file
        )

        from work join files using (file);

        select distinct batch_number::bigint from pending order by all
    {% endcall %}

    {% set batches = load_result('main').data %}
    {% for (batch_number,) in batches %}
        {% if loop.index0 % 10 == 0 %}
            {% do log(model.config.meta.progress ~ ': batch ' ~ loop.index ~ ' of ' ~ loop.length, info=true) %}
        {% endif %}
        {% call statement('batch') %}
            create or replace temp table batch as
            select
                *,
                getvariable('store') || file as path,
                (dense_rank() over (order by file) - 1)::ubigint as file_index
            from pending
            where batch_number = {{ batch_number }};

            set variable batch_paths = (select list(distinct path order by path) from batch);

            insert into {{ relation }} by name (
                {{ compiled_code }}
            )
        {% endcall %}
    {% endfor %}

    {{ return({'relations': [relation]}) }}
{% endmaterialization %}
