"""A log's time in seconds, and the rows to use so that it only ever goes forward."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from opihouse.errors import BadFileError
from opihouse.readers import limits, values
from opihouse.readers.names import named_time_unit
from opihouse.readers.table import Severity, Table
from opihouse.settings.files import TimeMapping
from opihouse_udfs.gaps import usual_interval_s

UNITS_PER_S = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
DAY_S = 86_400
UNIX_TIME_FROM_S = 1e8  # 1973
TIMESTAMP = (
    r"^(\d{4})[-/](\d\d)[-/](\d\d)[T ._-](\d\d?)[:-](\d\d)[:-](\d\d)(?:[.,:](\d+))? ?(Z|[-+]\d\d:?\d\d)?$"
)
# So few rows, this far from all the others, have a stale or wild time.
MAX_STRAY_ROWS = 3
STRAY_INTERVALS = 50
STRAY_S = 2
MAX_SHARED_TIME_SHARE = 0.2
# This many rows in a row, each with another row's time between them, are two runs of the clock.
INTERLEAVED_ROWS = 10
UNIT_REMEDY = "If the times are in another unit, set kinematics.time.unit in study.yml."


def time_column(table: Table, mapping: TimeMapping) -> str | int:
    """The mapped column, where time_ms, time_us and time_ns may stand for time_s."""
    if mapping.column == "time_s" and "time_s" not in table:
        return next((name for unit in UNITS_PER_S if (name := f"time_{unit}") in table), "time_s")
    return mapping.column


def read_times(table: Table, mapping: TimeMapping) -> np.ndarray:
    """Seconds as logged, NaN where a row has none. Timestamps count from 1970."""
    if mapping.rate_hz:
        return np.arange(len(table)) / mapping.rate_hz
    column = time_column(table, mapping)
    cells = table.raw(column)
    head = cells.drop_nulls().head(10).cast(pl.String)
    if mapping.format or cells.dtype == pl.Datetime or head.str.contains(r"^\d{4}[-/]\d\d[-/]").any():
        read = _timestamps(table, column, mapping.format)
    elif head.str.contains(values.CLOCK).any():
        read = table.seconds(column, strict=False)
        # A time of day starts again at midnight.
        read = read + (read.forward_fill().diff() < 60 - DAY_S).fill_null(False).cum_sum() * DAY_S
    else:
        unit = mapping.unit or named_time_unit(table.label(column)) or "s"
        if unit not in UNITS_PER_S:
            cause = f"The name of {table.label(column)} says that it counts {unit}."
            remedy = "Set kinematics.time.rate_hz in study.yml, or kinematics.time.unit if the name is wrong."
            raise BadFileError(table.name, cause, remedy, table.layout.header_line)
        read = table.numbers(column, strict=False)
        read = read if unit == "s" else _divided(read, UNITS_PER_S[unit])
    if read.has_nulls() and len(rows := (read.is_null() & cells.is_not_null()).arg_true()) > read.count():
        remedy = (
            "Check kinematics.time.column in study.yml, and give unusual timestamps a kinematics.time.format."
        )
        raise BadFileError(
            table.name, table.holds(column, "a time")(rows[0]), remedy, int(table.lines[rows[0]])
        )
    return read.to_numpy()


def _divided(counts: pl.Series, per_s: float) -> pl.Series:
    # NumPy's quotient is exactly rounded, so 60 ms is the same float as a typed 0.06.
    return pl.Series(counts.to_numpy() / per_s, nan_to_null=True)


def _timestamps(table: Table, column: str | int, written_as: str | None) -> pl.Series:
    cells = table.raw(column)
    if cells.dtype != pl.Datetime:
        cells = table.written(column)
        if not written_as:
            cells = cells.str.replace(TIMESTAMP, "$1-$2-$3 $4:$5:$6.${7}0$8")
            has_zone = cells.head(10).str.contains(r"\.\d+(Z|[-+][\d:]+)$").any()
            written_as = "%Y-%m-%d %H:%M:%S%.f" + "%#z" * has_zone
        try:
            # Python's .%f is a fraction of a second, which Polars writes %.f.
            cells = cells.str.to_datetime(written_as.replace(".%f", "%.f"), time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            cause = f"kinematics.time.format cannot read these times ({str(error).splitlines()[0]})."
            raise BadFileError(table.name, cause, "Correct it in study.yml.") from error
    return _divided(cells.dt.epoch("us"), 1e6)


def clock_origin(first_s: float, table: Table, mapping: TimeMapping) -> float:
    """What to subtract from the logged times. A column called time_s is the case's clock already."""
    if mapping.zero == "auto" and first_s > UNIX_TIME_FROM_S:
        column = time_column(table, mapping)
        is_case_clock = table.label(column) == "time_s" and table.numbers(column, strict=False).count() > 0
        return 0 if is_case_clock else first_s
    return first_s if mapping.zero == "first_sample" else 0


def median_interval(time: np.ndarray) -> float:
    """The typical step of an increasing clock, estimated quickly from a spread of its steps."""
    stride = len(time) // 4096 | 1
    return float(np.median(time[1::stride] - time[:-1:stride]))


def usable_rows(table: Table, time: np.ndarray, samples: Sequence[np.ndarray]) -> np.ndarray | slice:
    """The rows that give a strictly increasing clock, in its order."""
    increasing = bool((time[1:] > time[:-1]).all())
    rows = np.arange(len(time))
    if not increasing or len(time) < 2:
        timeless = np.isnan(time)
        if timeless.any():
            has_values = table.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
            _report(
                table,
                "warning",
                rows[timeless & has_values],
                "have no readable time, and are left out",
                "Correct them to use those samples.",
            )
        rows = _in_time_order(table, time, rows[~timeless], samples)
    rows = _without_stray_ends(table, time if increasing else time[rows], rows)
    return slice(rows[0], rows[-1] + 1) if increasing else rows


def _report(table: Table, severity: Severity, rows: np.ndarray, what: str, remedy: str) -> None:
    table.report(
        severity,
        np.sort(rows)[:1],
        f"{len(rows):,} row(s), the first on this line, {what}.",
        remedy,
    )


def _require_two(table: Table, rows: np.ndarray) -> None:
    if len(rows) < 2:
        raise BadFileError(
            table.name, "It has fewer than two samples with different times.", "Export the recording again."
        )


def _in_time_order(
    table: Table, time: np.ndarray, rows: np.ndarray, samples: Sequence[np.ndarray]
) -> np.ndarray:
    _require_two(table, np.unique(time[rows]))
    if (time[rows][1:] > time[rows][:-1]).all():
        return rows
    interval = median_interval(np.unique(time[rows]))
    frame = pl.DataFrame({str(at): each[rows] for at, each in enumerate([time, *samples])})
    is_first = frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    _report(
        table,
        "info",
        rows[~is_first],
        "repeat an earlier row exactly, and are skipped",
        "Nothing needs doing.",
    )
    rows = rows[is_first]
    misdated = _misdated(time[rows], interval)
    _report(
        table,
        "warning",
        rows[misdated],
        "have a time that does not fit their neighbours', and are left out",
        "Correct the times to use those samples.",
    )
    rows = rows[~misdated]
    order = np.argsort(time[rows], kind="stable")
    backward = rows[1:][np.diff(time[rows]) < 0]
    if len(backward) and _interleaved(order):
        cause = "The clock goes back here and covers the same times again, as if two recordings were joined."
        remedy = (
            "Split the file, or make its time run on. If its rows are of different tracks, "
            "set kinematics.track_column."
        )
        raise BadFileError(table.name, cause, remedy, int(table.lines[backward[0]]))
    _report(
        table,
        "info",
        backward,
        "are earlier than the row above, so the rows are sorted by time",
        "Nothing needs doing.",
    )
    rows = rows[order]
    same = np.diff(time[rows]) == 0
    shared = np.r_[same, False] | np.r_[False, same]
    if shared.sum() > max(2, MAX_SHARED_TIME_SHARE * len(rows)):
        cause = f"{shared.sum():,} of {len(rows):,} rows share their time with a row that has other values."
        remedy = (
            "Export the times with more digits, or set kinematics.time.rate_hz. "
            "If the rows are of different tracks, set kinematics.track_column."
        )
        raise BadFileError(table.name, cause, remedy, int(table.lines[rows[shared][0]]))
    _report(
        table,
        "warning",
        rows[shared],
        "share their time with a row that has other values, and are left out",
        "Keep the right one of each.",
    )
    _require_two(table, rows[~shared])
    return rows[~shared]


def _misdated(time: np.ndarray, interval: float) -> np.ndarray:
    """Lone rows that sit in the right place with a wrong time, which sorting would move among other samples.

    A row that has merely been moved differs: its time belongs in a hole of the clock.
    """
    lone = np.zeros(len(time), bool)
    if len(time) > 3:
        across = time[2:] - time[:-2]
        lone[1:-1] = (
            (across > 0) & (across < 2.5 * interval) & (np.abs(time[1:-1] - time[:-2]) > 3 * interval)
        )
        lone[0] = time[0] > time[2] > time[1]
        lone[-1] = time[-1] < time[-3] < time[-2]
    others = np.r_[-np.inf, np.sort(time[~lone]), np.inf]
    after = np.searchsorted(others, time[lone])
    lone[lone] = np.minimum(others[after] - time[lone], time[lone] - others[after - 1]) < 0.55 * interval
    return lone


def _interleaved(order: np.ndarray) -> bool:
    if len(order) <= INTERLEAVED_ROWS:
        return False
    moves = np.diff(np.argsort(order))
    spread = sliding_window_view((moves > 1) & (moves < 10), INTERLEAVED_ROWS).sum(axis=1)
    forward = sliding_window_view(moves > 0, INTERLEAVED_ROWS).all(axis=1)
    return bool((forward & (spread >= 0.8 * INTERLEAVED_ROWS)).any())


def _without_stray_ends(table: Table, time: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if len(rows) <= 2 * MAX_STRAY_ROWS + 2:
        return rows
    far_s = max(STRAY_S, STRAY_INTERVALS * median_interval(time))
    head, tail = (
        np.flatnonzero(np.abs(np.diff(end[: MAX_STRAY_ROWS + 1])) > far_s) for end in (time, time[::-1])
    )
    first, last = head.max(initial=-1) + 1, len(rows) - tail.max(initial=-1) - 1
    strays = np.r_[rows[:first], rows[last:]]
    _report(
        table,
        "warning",
        strays,
        "have a stale or wild time, far from all the others, and are left out",
        "Correct or delete them.",
    )
    return rows[first:last]


def check_limits(file: str, time: np.ndarray, lines: np.ndarray | None = None) -> None:
    """Refuse a clock whose rate or span no operation has, before anything is allocated for it."""
    interval, span_s = usual_interval_s(time), float(time[-1] - time[0])
    if not 1 / limits.MAX_RATE_HZ * 0.999 <= interval <= 1 / limits.MIN_RATE_HZ:
        guess = " They may be milliseconds or microseconds." if interval > 1 else ""
        cause = (
            f"Its samples are {interval:.3g} s apart, "
            f"outside the {limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ} Hz that is accepted.{guess}"
        )
        raise BadFileError(file, cause, UNIT_REMEDY)
    if span_s > limits.MAX_RECORDING_S or span_s / interval > limits.MAX_SAMPLES:
        leap = int(np.diff(time).argmax()) + 1
        cause = (
            f"It spans {span_s / 3600:,.1f} hours at {1 / interval:.3g} Hz, and the limits are "
            f"{limits.MAX_RECORDING_S // 3600} hours and {limits.MAX_SAMPLES:,} samples."
        )
        if time[leap] - time[leap - 1] < span_s / 10:
            raise BadFileError(file, cause, UNIT_REMEDY)
        remedy = (
            f"The clock leaps by {time[leap] - time[leap - 1]:,.0f} s: correct the times there, "
            "or split the file."
        )
        raise BadFileError(file, cause, remedy, None if lines is None else int(lines[leap]))
