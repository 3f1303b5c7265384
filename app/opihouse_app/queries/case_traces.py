"""A case's samples, as arrays in which NaN marks a gap."""

from functools import lru_cache

import duckdb
import numpy as np

from opihouse.errors import OpihouseError
from opihouse.query_errors import SAMPLES_LOST
from opihouse.quoting import sql_name
from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse


def _matrix(warehouse: Warehouse, sql: str, *parameters: object) -> np.ndarray:
    """A row per sample."""
    try:
        table = warehouse.arrow(sql, *parameters)
    except duckdb.IOException as error:
        raise OpihouseError(SAMPLES_LOST) from error
    return np.array([column.to_numpy() for column in table.columns], float).T


@lru_cache(maxsize=4)
def speeds(warehouse: Warehouse, case_id: str, profile: str) -> np.ndarray:
    """Time, then the left and the right hand's speeds."""
    query = "select time_s, left_speed_mm_s, right_speed_mm_s from speeds(?, ?)"
    return _matrix(warehouse, query, case_id, profile)


@lru_cache(maxsize=8)
def peaks(
    warehouse: Warehouse, case_id: str, step: str, start_s: float, profile: str, hand: str
) -> np.ndarray:
    """Time and speed."""
    query = """
        select time_s, speed_mm_s from fct_speed_peaks
        where case_id = ? and step = ? and start_s = ? and profile = ? and hand = ?
        order by time_s
    """
    return _matrix(warehouse, query, case_id, step, start_s, profile, hand)


@lru_cache(maxsize=8)
def path(warehouse: Warehouse, case_id: str, track: str) -> np.ndarray:
    """Time, x, y and z."""
    axes = ", ".join(sql_name(f"{track}_{axis}_mm") for axis in "xyz")
    samples = _matrix(warehouse, f"select time_s, {axes} from samples(?)", case_id)
    # Where the log skips rows, a line must not join the two sides.
    gaps = catalogue.settings(warehouse)["gaps"]
    [recording] = warehouse.table("fct_recordings", case_id=case_id)
    longest_s = (
        max(gaps["bridge_s"], gaps["bridge_samples"] / recording["rate_hz"]) + 1.5 / recording["rate_hz"]
    )
    samples[1:, 1:][np.diff(samples[:, 0]) > longest_s] = np.nan
    return samples


def between(samples: np.ndarray, start_s: float, stop_s: float) -> np.ndarray:
    times = samples[:, 0]
    return samples[times.searchsorted(start_s) : times.searchsorted(stop_s, "right")]


def comparable_segments(warehouse: Warehouse, case: Row, segment: Row) -> list[Row]:
    """The same instance of the step, or their last, in each other sound case of the procedure.

    First comes the most typical in duration of the reference group's, by another surgeon if possible.
    """
    return warehouse.rows(
        """
        with candidates as (
            select
                case_id, surgeon_id, expertise, start_s, stop_s, tracks,
                case_id in (select case_id from fct_case_metrics_wide where is_reference) as is_reference
            from fct_segments
            inner join (select case_id, surgeon_id, expertise, procedure from dim_cases) using (case_id)
            inner join fct_recordings using (case_id)
            where procedure is not distinct from ? and step = ? and instance_number = least(?, instances)
                and case_id != ? and recorded_fraction > 0
                and (case_id, step) in (
                    select (case_id, step) from fct_case_metrics_wide where profile != 'ratings'
                )
        )
        from candidates
        order by
            is_reference desc,
            surgeon_id is not distinct from ?,
            abs(stop_s - start_s - median(stop_s - start_s) over (partition by is_reference)),
            case_id
        """,
        *(
            case["procedure"],
            segment["step"],
            segment["instance_number"],
            case["case_id"],
            case["surgeon_id"],
        ),
    )
