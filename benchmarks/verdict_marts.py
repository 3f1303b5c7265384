"""Runs the marts that judge surgeons on given values, in memory, without the cost of a build."""

from types import SimpleNamespace
from typing import Any

import duckdb
import jinja2
import pandas as pd
import pyarrow as pa
import yaml

from opihouse.building.project import PROJECT
from opihouse.settings import Settings
from opihouse_udfs.sql_functions import register
from opihouse_udfs.statistics.benchmarks import benchmarks
from opihouse_udfs.statistics.procedure_cohort import ProcedureCohort, metric_matrix

MARTS = (
    "fct_case_metrics",
    "fct_benchmarks",
    "fct_proficiency",
    "fct_learning_curves",
    "fct_learning_summaries",
)
CASE_DEFAULTS = {"step": "task", "dominant_hand": "right", "like_rate_hz": 30.0}
CASE_COLUMNS = ["case_id", "surgeon_id", "expertise", "case_number", "like_rate_hz", "dominant_hand"]
# The metrics' endings say what the catalogue would.
CATALOGUE = """
    select
        name,
        if(suffix(name, '_count'), null, if(suffix(name, '_economy'), 'higher', 'lower')) as better,
        if(suffix(name, '_mm'), ['as_recorded'], []) as rate_dependent_in,
        case name when 'left_mm' then 'right_mm' when 'right_mm' then 'left_mm' end as other_hand
    from unnest(?) as metrics (name)
"""
SOURCES = """
    create table dim_cases as select distinct case_id, surgeon_id, expertise, dominant_hand from cases;
    create view int_cases as from dim_cases;
    create table fct_recordings as select distinct case_id, like_rate_hz from cases;
    create table published_thresholds (profile varchar, metric varchar, threshold double, side varchar);
    create table fct_case_metrics_wide as
    select
        * exclude (like_rate_hz, dominant_hand) replace (case_number::bigint as case_number),
        'simulated' as procedure,
        'as_recorded' as profile,
        1 as instances,
        is_reference_level(expertise, (getvariable('settings') -> '$.statistics.reference_groups')::varchar[])
            as is_reference
    from cases;
    create view int_case_metrics as from fct_case_metrics_wide;
"""


def judge(cases: pd.DataFrame, **statistics: Any) -> duckdb.DuckDBPyConnection:
    """A connection that has `MARTS`, under the settings of `statistics` in study.yml.

    `cases` has a row per case and step, with `CASE_COLUMNS` and a column per metric. Lower is better, except
    in a `*_economy` and in a `*_count`, which has no direction. A `*_mm` depends on the recording's rate.
    """
    cases = cases.assign(**{name: value for name, value in CASE_DEFAULTS.items() if name not in cases})
    settings = Settings.model_validate({"statistics": statistics})
    connection = duckdb.connect(config={"threads": 1})
    register(connection)
    connection.execute("set variable settings = ?", [settings.model_dump_json()])
    connection.execute(f"create table dim_metrics as {CATALOGUE}", [_metrics(cases)])
    connection.register("cases", pa.Table.from_pandas(cases, preserve_index=False))
    connection.execute(SOURCES)
    connection.register(
        "bands", pa.Table.from_pandas(_bands(connection, cases, settings), preserve_index=False)
    )
    connection.execute("create table int_reference_bands as from bands")
    connection.execute(
        f"create table int_benchmarks as {model_sql('intermediate/statistics/int_benchmarks')}"
    )
    for name in MARTS:
        connection.execute(f"create view {name} as {model_sql(f'marts/statistics/{name}')}")
    return connection


def model_sql(path: str, **context: Any) -> str:
    """A model as dbt would compile it. `path` is under models/, without its ending."""
    source = PROJECT / "models" / f"{path}.sql"
    described = source.with_suffix(".yml")
    columns = yaml.safe_load(described.read_text())["models"][0]["columns"] if described.exists() else []
    macros = "".join(
        (PROJECT / "macros" / "sql" / f"{name}.sql").read_text()
        for name in ("helpers", "metrics", "statistics")
    )
    return jinja2.Template(macros + source.read_text()).render(
        ref=str,
        config=lambda **_: "",
        execute=True,
        **context,
        model=SimpleNamespace(columns={column["name"]: column for column in columns}),
    )


def _metrics(cases: pd.DataFrame) -> list[str]:
    return list(cases.columns.drop([*CASE_COLUMNS, "step"]))


def _bands(connection: duckdb.DuckDBPyConnection, rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    cases = rows[CASE_COLUMNS].drop_duplicates("case_id").set_index("case_id")
    values = rows[["case_id", "step", *_metrics(rows)]].assign(profile="as_recorded")
    statistics = settings.statistics
    cohort = ProcedureCohort(
        procedure="simulated",
        cases=cases,
        surgeon_columns=cases[[]],
        outcomes=cases[[]],
        metrics=metric_matrix(values, cases.index),
        catalogue=connection.table("dim_metrics").df().set_index("name"),
        group_by=None,
        reference_groups=statistics.reference_groups,
        case_numbers=cases["case_number"],
        like_rates_hz=cases["like_rate_hz"],
    )
    [found] = benchmarks(cohort, statistics.min_reference_surgeons, statistics.min_reference_cases)
    return found.assign(procedure="simulated")
