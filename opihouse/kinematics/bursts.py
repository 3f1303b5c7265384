"""Even out times that say when a buffer of samples arrived, and not when each was taken."""

from collections.abc import Sequence

import numpy as np

from opihouse.errors import DataIssue
from opihouse.readers.tabular.table import Table

# Slower bursts say too little of when a sample was taken, or of whether some were lost.
LONGEST_PERIOD_S = 0.25
# Rows of one burst are closer than this share of the mean interval, and at least this share of rows are.
CLOSE_SHARE = 0.25
# In a log that was sampled evenly, the step from one burst to the next is no longer than the others.
MOST_STEP_RATIO = 1.5
# The evened clock meets the logged one this often, so that neither drifts.
ANCHOR_S = 2
GLANCE_ROWS = 1024


def evened_times(table: Table, time: np.ndarray, positions: Sequence[list[np.ndarray]]) -> np.ndarray:
    """The times as they are, unless they come in bursts while the movement runs evenly through them."""
    if not positions or _is_close(np.diff(time[len(time) // 2 :][:GLANCE_ROWS])).sum() <= CLOSE_SHARE * min(
        len(time) / 2, GLANCE_ROWS
    ):
        return time
    rows = np.flatnonzero(~np.isnan(time))
    steps_s = np.diff(time[rows])
    is_close = _is_close(steps_s)
    starts = np.r_[0, np.flatnonzero(~is_close) + 1]
    if (steps_s < 0).any() or len(starts) < 10:
        return time
    size = round(len(rows) / len(starts))
    if not _moves_evenly([axis[rows] for track in positions for axis in track], is_close, size):
        return time
    even = _spread(time[rows], starts)
    if even is None:
        return time
    cause = f"Its rows are timed in bursts of about {size}, as they arrived, so their times are evened out."
    table.issues.append(DataIssue("info", table.name, cause, "Nothing needs doing."))
    time = time.copy()
    time[rows] = even
    return time


def _is_close(steps_s: np.ndarray) -> np.ndarray:
    brief = steps_s[(steps_s >= 0) & (steps_s <= LONGEST_PERIOD_S)]
    return steps_s < (CLOSE_SHARE * brief.mean() if len(brief) else 0)


def _moves_evenly(axes: list[np.ndarray], is_close: np.ndarray, size: int) -> bool:
    """Not so for rows that are repeated, that are truly uneven, or that take turns among several tracks."""

    def steps_mm(lag: int) -> np.ndarray:
        return np.sqrt(np.nansum([np.square(axis[lag:] - axis[:-lag]) for axis in axes], axis=0))

    steps = steps_mm(1)
    # A mean that a few leaps, as across a gap, cannot sway.
    steps = np.minimum(steps, np.percentile(steps, 95))
    within_mm = steps[is_close].mean()
    return bool(
        steps[~is_close].mean() < MOST_STEP_RATIO * within_mm
        and steps_mm(max(size, 2)).mean() > within_mm / 2
    )


def _spread(time: np.ndarray, starts: np.ndarray) -> np.ndarray | None:
    """A wait that the bursts around it do not make up for has lost rows, and stays a gap."""
    waits_s, sizes = np.diff(time[starts]), np.diff(np.r_[starts, len(time)])
    period_s = float(np.median(waits_s))
    if period_s > LONGEST_PERIOD_S:
        return None
    is_usual = waits_s < 2.5 * period_s
    interval_s = waits_s[is_usual].sum() / sizes[:-1][is_usual].sum()
    is_gap = waits_s - np.maximum(sizes[:-1], sizes[1:]) * interval_s > 2 * period_s
    even = np.empty(len(time))
    for run in np.split(np.arange(len(starts)), np.flatnonzero(is_gap) + 1):
        first, last = starts[run[0]], starts[run[-1]]
        on_time = run[:-1][is_usual[run[:-1]] & np.r_[True, is_usual][run[:-1]]]
        anchors = np.unique(np.r_[first, starts[on_time[:: int(ANCHOR_S / period_s)]], last])
        rows = np.arange(first, last + sizes[run[-1]])
        even[rows] = np.interp(rows, anchors, time[anchors]) + np.maximum(rows - last, 0) * interval_s
    return even if (np.diff(even) > 0).all() else None
