"""What the warehouse holds."""

from opihouse.quoting import sql_text
from opihouse_app.warehouse import Warehouse

ISSUES = """
    select * exclude (message) from fct_data_issues
    order by list_position(['error', 'warning', 'info'], severity), file, line, case_id, cause
"""
METRICS = (
    "select label, unit, better, definition, category, name, source from dim_metrics order by kind, label"
)
CASES = """
    select
        cases.*,
        recordings.source_file as "recording's file",
        recordings.last_s - recordings.first_s as "recorded (s)",
        recordings.rate_hz as "rate (Hz)",
        array_to_string(recordings.tracks, ', ') as "recorded tracks"
    from dim_cases as cases left join fct_recordings as recordings using (case_id)
    order by case_id
"""
SOURCES = {
    "kinematics": "fct_recordings",
    "steps": "fct_annotations",
    "events": "fct_events",
    "ratings": "fct_ratings",
    "outcomes": "fct_outcomes",
    "EEG": "fct_physiology_recordings where signal = 'eeg'",
    "gaze": "fct_physiology_recordings where signal = 'gaze'",
}
COVERED = [
    f"count(*) filter (case_id in (select case_id from {rows})) as {name}" for name, rows in SOURCES.items()
]
COVERAGE = f"""
    select
        procedure, count(*) as cases, count(distinct surgeon_id) as surgeons, {", ".join(COVERED)},
        count(left_out_reason) as left_out
    from dim_cases
    group by procedure
    order by procedure
"""
STEPS = """
    with measured as (
        select
            procedure, step,
            string_agg(profile || ': ' || amount, ', ' order by profile) as instances_measured
        from (
            select procedure, step, profile, count(*) as amount
            from fct_kinematic_features inner join (select case_id, procedure from dim_cases) using (case_id)
            group by all
        )
        group by all
    ), annotated as (
        select
            procedure, step, count(distinct case_id) as cases, count(*) as instances,
            median(stop_s - start_s) as "median duration (s)"
        from fct_segments inner join (select case_id, procedure from dim_cases) using (case_id)
        group by all
    )
    select annotated.*, instances_measured
    from annotated left join measured
        on annotated.procedure is not distinct from measured.procedure and annotated.step = measured.step
    order by all
"""
EXCLUSIONS = """
    select profile, count(*) as instances, count(distinct case_id) as cases, reason
    from fct_feature_exclusions
    group by all
    order by instances desc, profile, reason
"""
DICTIONARY = """
    with relations as (
        select database_name, schema_name, table_name, comment from duckdb_tables()
        union all
        select database_name, schema_name, view_name, comment from duckdb_views()
    )
    select
        if(schema_name = 'main', '', schema_name || '.') || table_name as table_name,
        relations.comment as grain, column_name, data_type, columns.comment as description
    from duckdb_columns() as columns inner join relations using (database_name, schema_name, table_name)
    where database_name = current_database()
    order by schema_name, table_name, column_index
"""

EXAMPLES = {
    "Each surgeon's typical duration": """\
select procedure, surgeon_id, count(*) as cases, round(median(value)) as duration_s
from fct_case_metrics
where step = 'active' and profile = 'as_recorded' and metric = 'duration_s'
group by all
order by procedure, duration_s""",
    "What separates levels of expertise": """\
select procedure, step, profile, metric, group_a, group_b, effect_size, q_value
from fct_group_comparisons
where grouping_column = 'expertise' and q_value < 0.05
order by abs(effect_size) desc""",
    "Who is improving": """\
select surgeon_id, procedure, step, profile, metric, change_percent
from fct_learning_summaries
where pattern = 'progressive_adapter'
order by all""",
    "The OPIs that depend most on a step's boundaries": """\
select step, opi, median(boundary_sd / nullif(expected_value, 0)) as relative_sd
from fct_step_opis
group by all
order by relative_sd desc nulls last""",
    "The first samples of a case": """\
select *
from samples({case_id})
limit 100""",
}


def examples(warehouse: Warehouse) -> dict[str, str]:
    [case_id] = warehouse.column("select min(case_id) from fct_recordings")
    usable = {title: query for title, query in EXAMPLES.items() if case_id or "{case_id}" not in query}
    return {title: query.format(case_id=sql_text(case_id)) for title, query in usable.items()}


def totals(warehouse: Warehouse) -> dict[str, float]:
    return warehouse.rows("""
        select
            (select count(*) from dim_cases) as "Cases",
            (select count(*) from dim_surgeons) as "Surgeons",
            (select count(*) from fct_recordings) as "Recordings",
            (select round(coalesce(sum(last_s - first_s), 0) / 3600, 1) from fct_recordings)
                as "Hours recorded",
            (select count(*) from fct_segments where source = 'annotation') as "Annotated steps",
            (select count(left_out_reason) from dim_cases) as "Cases left out",
            (select count(distinct case_id) from fct_holds) as "Cases held",
            (select count(*) from fct_data_issues) as "Issues"
    """)[0]
