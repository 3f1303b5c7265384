"""The rows of a log to use so that its time only ever goes forward, and the clocks that are refused."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from opihouse.errors import BadFileError
from opihouse.kinematics.file_mappings import for_file
from opihouse.readers import limits
from opihouse.readers.tabular.table import Table
from opihouse_udfs.gaps import usual_interval_s

UNITS_PER_S = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60}
# So few rows, this far from all the others, have a stale or wild time.
MAX_STRAY_ROWS = 3
STRAY_INTERVALS = 50
STRAY_S = 2
MAX_SHARED_TIME_SHARE = 0.2
# This many rows in a row, each with another row's time between them, are two runs of the clock.
INTERLEAVED_ROWS = 10
# A nominal rate may be off by this share, as 30 Hz is from 29.97.
RATE_TOLERANCE = 0.002


def is_coarse(time: np.ndarray) -> bool:
    """Whether times are written with too few digits to tell the rows apart."""
    return bool((np.diff(time) == 0).sum() > MAX_SHARED_TIME_SHARE / 2 * len(time))


def keeps_rate(time: np.ndarray, rate_hz: float) -> bool:
    """Whether coarse times, as far as they can show it, are those of this rate with nothing lost."""
    rows = np.flatnonzero(~np.isnan(time))
    steps = np.diff(time[rows])
    if not (steps > 0).any():
        return False
    tick_s = np.median(steps[steps > 0])
    drift_s = np.ptp(time[rows] - rows / rate_hz)
    allowed_s = 1.5 * tick_s + RATE_TOLERANCE * len(time) / rate_hz
    return bool(drift_s <= allowed_s and np.abs(steps).max() < 2.5 * tick_s)


def _shared_times_error(table: Table, time: np.ndarray, cause: str, row: int) -> BadFileError:
    remedy = "Export the times with more digits"
    ticks = np.flatnonzero(np.diff(time) > 0) + 1
    if len(ticks) > 1 and (span_s := time[ticks[-1]] - time[ticks[0]]) > 0:
        rate_hz = float(f"{(ticks[-1] - ticks[0]) / span_s:.4g}")
        if keeps_rate(time, rate_hz):
            remedy += f", or {for_file(table.name, f'true_rate_hz: {rate_hz:g}')}"
    remedy += f". If its rows are of different tracks, {for_file(table.name, 'track_column: NAME')}."
    return table.refusal(cause, remedy, row)


def usable_rows(table: Table, time: np.ndarray, samples: Sequence[np.ndarray]) -> np.ndarray | slice:
    """The rows that give a strictly increasing clock, in its order. A slice spares a sound log a copy."""
    if len(time) > 1 and (time[1:] > time[:-1]).all():
        return _between_stray_ends(table, time, np.arange(len(time)))
    rows = _in_time_order(table, time, samples)
    return rows[_between_stray_ends(table, time[rows], rows)]


def _report_left_out(table: Table, rows: np.ndarray, why: str, remedy: str) -> None:
    cause = f"{len(rows):,} row(s), the first on this line, {why}, and are left out."
    table.report("warning", np.sort(rows)[:1], cause, remedy)


def _report_put_right(table: Table, rows: np.ndarray, what: str) -> None:
    cause = f"{len(rows):,} row(s), the first on this line, {what}."
    table.report("info", rows[:1], cause, "Nothing needs doing.")


def _require_two(table: Table, rows: np.ndarray) -> None:
    if len(rows) < 2:
        raise BadFileError(
            table.name, "It has fewer than two samples with different times.", "Export the recording again."
        )


def _in_time_order(table: Table, time: np.ndarray, samples: Sequence[np.ndarray]) -> np.ndarray:
    has_values = table.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    timeless = np.flatnonzero(np.isnan(time) & has_values)
    _report_left_out(table, timeless, "have no readable time", "Correct them to use those samples.")
    rows = np.flatnonzero(~np.isnan(time))
    _require_two(table, ticks := np.unique(time[rows]))
    if np.array_equal(ticks, time[rows]):
        return rows

    frame = pl.DataFrame({str(at): each[rows] for at, each in enumerate([time, *samples])})
    is_first = frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    _report_put_right(table, rows[~is_first], "repeat an earlier row exactly, and are skipped")
    rows = rows[is_first]

    misdated = _misdated(time[rows], usual_interval_s(ticks))
    why = "have a time that does not fit their neighbours'"
    _report_left_out(table, rows[misdated], why, "Correct the times to use those samples.")
    rows = rows[~misdated]

    order = np.argsort(time[rows], kind="stable")
    backward = rows[1:][np.diff(time[rows]) < 0]
    if len(backward) and _interleaved(order):
        cause = "The clock goes back here and covers the same times again, as if two recordings were joined."
        remedy = (
            "Split the file, or make its time run on. If its rows are of different tracks, "
            f"{for_file(table.name, 'track_column: NAME')}."
        )
        raise table.refusal(cause, remedy, backward[0])
    _report_put_right(table, backward, "are earlier than the row above, so the rows are sorted by time")
    rows = rows[order]

    same = np.diff(time[rows]) == 0
    shared = np.r_[same, False] | np.r_[False, same]
    why = "share their time with a row that has other values"
    if shared.sum() > max(2, MAX_SHARED_TIME_SHARE * len(rows)):
        raise _shared_times_error(
            table, time, f"{shared.sum():,} of {len(rows):,} rows {why}.", rows[shared][0]
        )
    _report_left_out(table, rows[shared], why, "Keep the right one of each.")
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


def _between_stray_ends(table: Table, time: np.ndarray, rows: np.ndarray) -> slice:
    if len(rows) <= 2 * MAX_STRAY_ROWS + 2:
        return slice(None)
    far_s = max(STRAY_S, STRAY_INTERVALS * usual_interval_s(time))
    head, tail = (
        np.flatnonzero(np.abs(np.diff(end[: MAX_STRAY_ROWS + 1])) > far_s) for end in (time, time[::-1])
    )
    first, last = head.max(initial=-1) + 1, len(rows) - tail.max(initial=-1) - 1
    why = "have a stale or wild time, far from all the others"
    _report_left_out(table, np.r_[rows[:first], rows[last:]], why, "Correct or delete them.")
    return slice(first, last)


def check_limits(file: str, time: np.ndarray, lines: np.ndarray | None = None) -> None:
    """Refuse a clock whose rate or span no operation has, before anything is allocated for it."""
    interval, span_s = usual_interval_s(time), float(time[-1] - time[0])
    unit_remedy = (
        f"If its times are in another unit, {for_file(file, 'true_time_unit: UNIT')}, "
        f"with one of {', '.join(UNITS_PER_S)}. If they count frames, give true_rate_hz there instead."
    )
    if not limits.is_accepted_interval(interval):
        guess = " They may be milliseconds or microseconds." if interval > 1 else ""
        cause = (
            f"Its samples are {interval:.3g} s apart, "
            f"outside the {limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ} Hz that is accepted.{guess}"
        )
        raise BadFileError(file, cause, unit_remedy)
    if span_s > limits.MAX_RECORDING_S or span_s / interval > limits.MAX_SAMPLES:
        leap = int(np.diff(time).argmax()) + 1
        cause = (
            f"It spans {span_s / 3600:,.1f} hours at {1 / interval:.3g} Hz, and the limits are "
            f"{limits.MAX_RECORDING_S // 3600} hours and {limits.MAX_SAMPLES:,} samples."
        )
        if time[leap] - time[leap - 1] < span_s / 10:
            raise BadFileError(file, cause, unit_remedy)
        remedy = (
            f"The clock leaps by {time[leap] - time[leap - 1]:,.0f} s: correct the times there, "
            "or split the file."
        )
        raise BadFileError(file, cause, remedy, None if lines is None else int(lines[leap]))
