{#
    The statements that give analysts `samples(case_id)` and `speeds(case_id, profile)`.

    A table function takes no subquery, so the files of this build are written into lookup macros.
#}
{% macro trace_macros() %}
    {% set store, recordings, _ = stored_samples('main.stg_study__recordings') %}
    {% set grids = run_query("
        select json_group_object(profile || '/' || case_id, {file: file, first_s: first_s, rate_hz: rate_hz})
        from main.int_grids where file is not null
    ")[0][0] %}

    create schema traces;

    create macro traces.entry(entries, name, missing) as coalesce(
        json_extract_string(entries, '/' || replace(replace(name, '~', '~0'), '/', '~1')), error(missing)
    );

    create macro traces.recording(case_id) as traces.entry(
        {{ sql_text(recordings) }}, case_id, 'There is no recording of case ' || case_id || '.'
    );

    create macro traces.grid(case_id, profile) as traces.entry(
        {{ sql_text(grids or '{}') }},
        profile || '/' || case_id,
        'Case ' || case_id || ' has no profile ' || profile || '. See fct_feature_exclusions.'
    );

    create macro samples(case_id) as table
    select columns(* exclude (duration_s))::double
    from read_parquet({{ sql_text(store) }} || traces.recording(case_id), hive_partitioning = false);

    -- DuckDB 1.4 cannot read a stored macro that has a `with` clause.
    create macro speeds(case_id, profile) as table
    select
        first_s + (sample_number - 0.5) / rate_hz as time_s,
        left_travel_mm * rate_hz as left_speed_mm_s,
        right_travel_mm * rate_hz as right_speed_mm_s
    from ({{ grid_travel(
        sql_text(store) ~ " || json_extract_string(traces.grid(case_id, profile), '$.file')",
        'order by file_row_number'
    ) }})
    cross join (
        select
            json_extract(traces.grid(case_id, profile), '$.first_s')::double as first_s,
            json_extract(traces.grid(case_id, profile), '$.rate_hz')::double as rate_hz
    )
    where sample_number > 0
    order by sample_number;

    comment on macro table samples is
    'One row per sample of a case as it was logged: time_s and each track''s columns, in mm.';

    comment on macro table speeds is
    'One row per interval of a profile''s grid: its middle, time_s, and each hand''s speed in mm/s, NULL in a gap.'
{% endmacro %}
