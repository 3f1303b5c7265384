"""UDFs over a stretch of one hand's grid.

They take the grid's file, not its samples: passing those as lists costs ten times the time and memory.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from opihouse_udfs.peaks import select_peaks
from opihouse_udfs.smoothness import Smoothness, smoothness, speed_mm_s
from opihouse_udfs.sql_functions import MapJobs, SqlFunction
from opihouse_udfs.traces import position_columns, read_columns

STRETCH = "struct(file varchar, hand varchar, first_sample integer, last_sample integer, rate_hz double)"
SMOOTHNESS = pa.struct(dict.fromkeys(Smoothness.__annotations__, pa.float64()))
PEAKS = pa.struct({"offsets": pa.list_(pa.int32()), "speeds_mm_s": pa.list_(pa.float32())})

Call = tuple[int, dict[str, Any], list[Any]]


def hand_smoothness(map_jobs: MapJobs, stretches: pa.ChunkedArray) -> pa.Array:
    return pa.array(_map_stretches(map_jobs, smoothness, stretches), SMOOTHNESS)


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
    return pa.array(
        _map_stretches(map_jobs, _peaks, stretches, offsets, distance.to_pylist(), prominence.to_pylist()),
        PEAKS,
    )


def _peaks(
    position_mm: np.ndarray, rate_hz: float, maxima: np.ndarray, distance: int, prominence: float
) -> dict[str, np.ndarray]:
    speed = speed_mm_s(position_mm, rate_hz)
    peaks = select_peaks(speed, maxima, distance, prominence)
    return {"offsets": peaks.astype(np.int32), "speeds_mm_s": speed[peaks].astype(np.float32)}


def _map_stretches(
    map_jobs: MapJobs, measure: Callable[..., Any], stretches: pa.ChunkedArray, *extras: Sequence[Any]
) -> list[Any]:
    """Call `measure(position_mm, rate_hz, *extra)` for each row, reading each hand's grid once."""
    by_track = defaultdict(list)
    for row, (stretch, *extra) in enumerate(zip(stretches.to_pylist(), *extras, strict=True)):
        by_track[stretch["file"], stretch["hand"]].append((row, stretch, extra))
    results: dict[int, Any] = {}
    for measured in map_jobs(partial(_measure_track, measure), by_track.values()):
        results |= measured
    return [results[row] for row in range(len(stretches))]


def _measure_track(measure: Callable[..., Any], calls: list[Call]) -> dict[int, Any]:
    track = calls[0][1]
    position_mm = np.stack(list(read_columns(track["file"], position_columns(track["hand"])).values()))
    return {
        row: measure(
            position_mm[:, stretch["first_sample"] : stretch["last_sample"] + 1], track["rate_hz"], *extra
        )
        for row, stretch, extra in calls
    }


FUNCTIONS = [
    SqlFunction(
        hand_smoothness,
        [STRETCH],
        f"struct({', '.join(f'{f.name} double' for f in SMOOTHNESS)})",
        maps_jobs=True,
    ),
    SqlFunction(
        spaced_prominent_peaks,
        [STRETCH, "integer[]", "integer", "double"],
        "struct(offsets integer[], speeds_mm_s float[])",
        maps_jobs=True,
    ),
]
