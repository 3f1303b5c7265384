"""Carries the statistics' Python models from dbt's relations to a cohort for each procedure, and back."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from opihouse.building.session import study_and_settings
from opihouse.jobs import run_jobs
from opihouse_udfs.statistics.procedure_cohort import ProcedureCohort, metric_matrix

Analysis = Callable[[ProcedureCohort], Iterable[pd.DataFrame]]
NOT_METRICS = ["surgeon_id", "procedure", "expertise", "is_reference", "case_number", "instances"]


def analyse_cohorts(
    analysis: Analysis,
    session: DuckDBPyConnection,
    cases: DuckDBPyRelation,
    surgeons: DuckDBPyRelation,
    outcomes: DuckDBPyRelation,
    recordings: DuckDBPyRelation,
    case_metrics: DuckDBPyRelation,
    catalogue: DuckDBPyRelation,
) -> pa.Table:
    """The rows that `analysis` gives for every procedure, which worker processes take one each."""
    settings = study_and_settings(session)[1].statistics
    all_cases = cases.order("case_id").df().set_index("case_id")
    # Nullable types, so that a yes-or-no column stays one when a case has no row.
    by_surgeon = surgeons.df().set_index("surgeon_id").convert_dtypes()
    by_surgeon = by_surgeon.drop(columns=by_surgeon.columns.intersection(all_cases.columns))
    by_case = (
        outcomes.select("* exclude (source_file, source_line)").df().set_index("case_id").convert_dtypes()
    )
    like_rates_hz = recordings.select("case_id, like_rate_hz").df().set_index("case_id")["like_rate_hz"]
    metrics = case_metrics.df()
    case_numbers = metrics.groupby("case_id")["case_number"].first().astype(float)
    described = (
        catalogue.filter("not is_name_taken").order("kind").df().drop_duplicates("name").set_index("name")
    )
    cohorts = [
        ProcedureCohort(
            procedure=procedure,
            cases=own,
            surgeon_columns=by_surgeon.reindex(own["surgeon_id"]).set_axis(own.index),
            outcomes=by_case.reindex(own.index),
            metrics=metric_matrix(metrics.drop(columns=NOT_METRICS), own.index),
            catalogue=described,
            group_by=settings.group_by,
            reference_groups=settings.reference_groups,
            case_numbers=case_numbers.reindex(own.index),
            like_rates_hz=like_rates_hz.reindex(own.index),
        )
        for procedure, own in all_cases.groupby("procedure", dropna=False)
    ]
    return as_table(rows for pieces in run_jobs(partial(_pieces, analysis), cohorts) for rows in pieces)


def as_table(pieces: Iterable[pd.DataFrame]) -> pa.Table:
    """With NULL for NaN. A column that no piece has is missing, so a mart gives the columns their types."""
    filled = [rows for rows in pieces if len(rows)] or [pd.DataFrame({"procedure": []})]
    frame = pd.concat(filled, ignore_index=True)
    # Squaring an absurd outcome overflows, which must not fail the build.
    numbers = frame.select_dtypes(float)
    frame[numbers.columns] = numbers.where(np.isfinite(numbers))
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def _pieces(analysis: Analysis, cohort: ProcedureCohort) -> list[pd.DataFrame]:
    return [rows.assign(procedure=cohort.procedure) for rows in analysis(cohort)]
