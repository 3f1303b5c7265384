from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from opihouse.building.session import study_and_settings
from opihouse.jobs import run_jobs
from opihouse_udfs.statistics.cohort import Cohort, metric_matrix
from opihouse_udfs.statistics.tables import TABLES, all_tables

NOT_METRICS = ["surgeon_id", "procedure", "expertise", "is_reference", "case_number", "instances"]


def model(dbt: Any, session: Any) -> Any:
    settings = study_and_settings(session)[1].statistics
    cases = dbt.ref("int_cases").order("case_id").df().set_index("case_id")
    # Nullable types, so that a yes-or-no column stays one when a case has no row.
    surgeons = dbt.ref("int_surgeons").df().set_index("surgeon_id").convert_dtypes()
    surgeons = surgeons.drop(columns=surgeons.columns.intersection(cases.columns))
    outcomes = dbt.ref("stg_study__outcomes").select("* exclude (source_file, source_line)").df()
    outcomes = outcomes.set_index("case_id").convert_dtypes()
    metrics = dbt.ref("int_case_metrics").df()
    case_numbers = metrics.groupby("case_id")["case_number"].first().astype(float)
    metrics = metrics.drop(columns=NOT_METRICS)
    like_rates_hz = dbt.ref("int_recordings").df().set_index("case_id")["like_rate_hz"]
    catalogue = dbt.ref("int_metrics").filter("not is_name_taken").df()
    scores = dbt.ref("int_scores").order("all").df()

    cohorts = [
        Cohort(
            procedure=procedure,
            cases=own,
            surgeon_columns=surgeons.reindex(own["surgeon_id"]).set_axis(own.index),
            outcomes=outcomes.reindex(own.index),
            metrics=metric_matrix(metrics, own.index),
            ratings=scores[scores["case_id"].isin(own.index)],
            catalogue=catalogue,
            group_by=settings.group_by,
            reference_groups=settings.reference_groups,
            case_numbers=case_numbers.reindex(own.index),
            like_rates_hz=like_rates_hz.reindex(own.index),
        )
        for procedure, own in cases.groupby("procedure", dropna=False)
    ]
    analyse = partial(
        all_tables,
        min_surgeons=settings.min_reference_surgeons,
        min_cases=settings.min_reference_cases,
    )
    by_cohort = list(run_jobs(analyse, cohorts))
    return pa.table({name: as_one_list([found[name] for found in by_cohort]) for name in TABLES})


def as_one_list(by_cohort: list[list[pd.DataFrame]]) -> pa.Array:
    """A table as a list of structs, with NULL for NaN. Its mart gives the fields their types."""
    filled = [frame for frames in by_cohort for frame in frames] or [pd.DataFrame({"procedure": []})]
    frame = pd.concat(filled, ignore_index=True)
    # Squaring an absurd outcome overflows, which must not fail the build.
    numbers = frame.select_dtypes(float)
    frame[numbers.columns] = numbers.where(np.isfinite(numbers))
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    rows = pa.StructArray.from_arrays(
        [column.combine_chunks() for column in table.columns], table.column_names
    )
    return pa.ListArray.from_arrays([0, len(rows)], rows)
