"""UDFs over a stretch of one hand's grid.

They take the grid's file, not its samples: passing those as lists costs ten times the time and memory.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa

from opihouse_udfs.peaks import select_peaks
from opihouse_udfs.smoothness import Smoothness, smoothness, speed_mm_s
from opihouse_udfs.sql_functions import MapJobs, SqlFunction
from opihouse_udfs.traces import position_columns, read_columns

STRETCH = "struct(path varchar, hand varchar, first_sample integer, last_sample integer, rate_hz double)"
SMOOTHNESS = f"struct({', '.join(f'{name} double' for name in Smoothness.__annotations__)})"
PEAKS = "struct(offsets integer[], speeds_mm_s float[])"


def hand_smoothness(map_jobs: MapJobs, stretches: pa.ChunkedArray) -> pa.Array:
    return _map_stretches(map_jobs, smoothness, stretches)


def spaced_prominent_peaks(
    map_jobs: MapJobs,
    stretches: pa.ChunkedArray,
    maxima: pa.ChunkedArray,
    distance: pa.ChunkedArray,
    prominence: pa.ChunkedArray,
) -> pa.Array:
    """Select among local maxima, given as offsets into the stretch's speeds.

    A peak's prominence depends on the speeds around it. They are worked out again from the file, because
    handing over even the turning points from SQL makes finding peaks take three quarters longer.
    """
    offsets = [np.asarray(row.values) for row in maxima]
    return _map_stretches(map_jobs, _peaks, stretches, offsets, distance.to_pylist(), prominence.to_pylist())


def _peaks(
    position_mm: np.ndarray, rate_hz: float, maxima: np.ndarray, distance: int, prominence: float
) -> dict[str, np.ndarray]:
    speed = speed_mm_s(position_mm, rate_hz)
    peaks = select_peaks(speed, maxima, distance, prominence)
    return {"offsets": peaks.astype(np.int32), "speeds_mm_s": speed[peaks].astype(np.float32)}


def _map_stretches(
    map_jobs: MapJobs, measure: Callable[..., Any], stretches: pa.ChunkedArray, *extras: Sequence[Any]
) -> pa.Array:
    """Call `measure(position_mm, rate_hz, *extra)` for each row. Adjacent rows of one hand share a read."""
    calls = zip(stretches.to_pylist(), *extras, strict=True)
    jobs = [list(rows) for _, rows in groupby(calls, lambda call: (call[0]["path"], call[0]["hand"]))]
    return pa.array(chain(*map_jobs(partial(_measure_track, measure), jobs)))


def _measure_track(measure: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
    track = calls[0][0]
    position_mm = np.stack(list(read_columns(track["path"], position_columns(track["hand"])).values()))
    return [
        measure(
            position_mm[:, stretch["first_sample"] : stretch["last_sample"] + 1], track["rate_hz"], *extra
        )
        for stretch, *extra in calls
    ]


FUNCTIONS = [
    SqlFunction(hand_smoothness, [STRETCH], SMOOTHNESS, maps_jobs=True),
    SqlFunction(spaced_prominent_peaks, [STRETCH, "integer[]", "integer", "double"], PEAKS, maps_jobs=True),
]
