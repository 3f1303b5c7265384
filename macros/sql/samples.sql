{# The store's folder, and as JSON the file in it of each case and the names of the columns that any was logged with. #}
{% macro stored_samples(recordings) %}
    {{ return(run_query("
        select
            getvariable('store'),
            coalesce(json_group_object(case_id, file), '{}'),
            to_json(list_sort(list_distinct(flatten(list(distinct column_names)))))
        from (from " ~ recordings ~ " where file is not null order by case_id)
    ")[0]) }}
{% endmacro %}
