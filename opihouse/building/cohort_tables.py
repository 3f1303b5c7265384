"""Carries the statistics' Python models from dbt's relations to a cohort for each procedure, and back."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from opihouse.building.session import study_and_settings
from opihouse.jobs import run_jobs
from opihouse_udfs.statistics.procedure_cohort import ProcedureCases, ProcedureCohort, metric_matrix

Cases = TypeVar("Cases", bound=ProcedureCases)
NOT_METRICS = ["surgeon_id", "procedure", "expertise", "is_reference", "case_number", "instances"]


def cases_of(
    session: DuckDBPyConnection,
    cases: DuckDBPyRelation,
    surgeons: DuckDBPyRelation,
    outcomes: DuckDBPyRelation,
) -> list[ProcedureCases]:
    settings = study_and_settings(session)[1].statistics
    all_cases = cases.order("case_id").df().set_index("case_id")
    # Nullable types, so that a yes-or-no column stays one when a case has no row.
    by_surgeon = surgeons.df().set_index("surgeon_id").convert_dtypes()
    by_surgeon = by_surgeon.drop(columns=by_surgeon.columns.intersection(all_cases.columns))
    by_case = outcomes.df().set_index("case_id").drop(columns=["source_file", "source_line"]).convert_dtypes()
    return [
        ProcedureCases(
            procedure=procedure,
            cases=own,
            surgeon_columns=by_surgeon.reindex(own["surgeon_id"]).set_axis(own.index),
            outcomes=by_case.reindex(own.index),
            group_by=settings.group_by,
            reference_groups=settings.reference_groups,
        )
        for procedure, own in all_cases.groupby("procedure", dropna=False)
    ]


def with_metrics(
    procedures: list[ProcedureCases],
    case_metrics: DuckDBPyRelation,
    catalogue: DuckDBPyRelation,
    recordings: DuckDBPyRelation,
) -> list[ProcedureCohort]:
    # DuckDB's own `df` takes five times as long over so many columns with NULLs.
    metrics = case_metrics.to_arrow_table().to_pandas()
    case_numbers = metrics.groupby("case_id")["case_number"].first().astype(float)
    like_rates_hz = recordings.select("case_id, like_rate_hz").df().set_index("case_id")["like_rate_hz"]
    described = catalogue.filter("not is_name_taken").order("kind").df().drop_duplicates("name")
    return [
        ProcedureCohort(
            **vars(own),
            metrics=metric_matrix(metrics.drop(columns=NOT_METRICS), own.cases.index),
            catalogue=described.set_index("name"),
            case_numbers=case_numbers.reindex(own.cases.index),
            like_rates_hz=like_rates_hz.reindex(own.cases.index),
        )
        for own in procedures
    ]


def analyse(analysis: Callable[[Cases], Iterable[pd.DataFrame]], procedures: list[Cases]) -> pa.Table:
    """The rows that `analysis` gives for every procedure, which worker processes take one each."""
    return as_table(rows for pieces in run_jobs(partial(_pieces, analysis), procedures) for rows in pieces)


def as_table(pieces: Iterable[pd.DataFrame]) -> pa.Table:
    """With NULL for NaN. A column that no piece has is missing, so a mart gives the columns their types."""
    filled = [rows for rows in pieces if len(rows)] or [pd.DataFrame({"procedure": []})]
    frame = pd.concat(filled, ignore_index=True)
    # Squaring an absurd outcome overflows, which must not fail the build.
    numbers = frame.select_dtypes(float)
    frame[numbers.columns] = numbers.where(np.isfinite(numbers))
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def _pieces(analysis: Callable[[Cases], Iterable[pd.DataFrame]], cases: Cases) -> list[pd.DataFrame]:
    return [rows.assign(procedure=cases.procedure) for rows in analysis(cases)]
