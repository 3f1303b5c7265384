"""Finds fixations and saccades by the eye's speed, after Tobii's I-VT filter (Olsen 2012)."""

import numpy as np

from opihouse_udfs.conventions import TIME_TOLERANCE_S
from opihouse_udfs.physiology.gaze import (
    DIRECTIONS,
    FIXATION,
    SACCADE,
    UNKNOWN,
    Gaze,
    angle_deg,
    longest_interval_s,
)

WINDOW_S = 0.02
MERGE_S, MERGE_DEG = 0.075, 0.5
SHORTEST_FIXATION_S = 0.06


def classify_movements(gaze: Gaze, threshold_deg_s: float, max_gap_s: float) -> np.ndarray:
    """Each sample's movement type, from unsmoothed gaze directions.

    After a moving median of three, a sample is in a fixation if gaze turns more slowly than the threshold
    over the 20 ms around it. Fixations that are close in time and direction are merged, and short ones
    become unclassified. Directions are relative to the tracker, so with glasses, holding a target while the
    head turns faster than the threshold counts as a saccade.
    """
    movement = np.full(len(gaze.time_s), UNKNOWN, np.int8)
    rows = np.flatnonzero(gaze.has_direction)
    if len(rows) < 2:
        return movement
    time_s, eyes = gaze.time_s[rows], gaze.measured[rows, DIRECTIONS].reshape(-1, 2, 3)
    stretch = np.cumsum(np.diff(time_s, prepend=time_s[0]) > longest_interval_s(gaze.time_s, max_gap_s))
    lowest, highest = np.searchsorted(stretch, stretch), np.searchsorted(stretch, stretch, "right") - 1

    def shifted(samples: int) -> np.ndarray:
        return np.asarray(np.clip(np.arange(len(rows)) + samples, lowest, highest))

    medians = np.median([eyes[shifted(-1)], eyes, eyes[shifted(1)]], axis=0)
    eyes = np.where(np.isfinite(medians), medians, eyes)
    span = max(1, round(WINDOW_S / gaze.interval_s))
    before = shifted(span // 2 - span)
    after = np.minimum(before + span, highest)
    elapsed_s = np.where(after > before, time_s[after] - time_s[before], np.nan)
    speed_deg_s = angle_deg(eyes[before], eyes[after]) / elapsed_s
    is_slow = speed_deg_s < threshold_deg_s
    movement[rows[speed_deg_s >= threshold_deg_s]] = SACCADE
    if not is_slow.any():
        return movement

    is_first = is_slow & ~(np.roll(is_slow, 1) & (np.arange(len(rows)) > lowest))
    starts = np.flatnonzero(is_first[is_slow])
    firsts, lasts = rows[is_slow][starts], rows[is_slow][np.append(starts[1:], 0) - 1]
    sums = np.add.reduceat(np.nan_to_num(eyes[is_slow]), starts)
    pauses_s = gaze.time_s[firsts[1:]] - gaze.time_s[lasts[:-1]] - gaze.interval_s
    is_apart = (pauses_s > MERGE_S) | ~(angle_deg(sums[:-1], sums[1:]) <= MERGE_DEG)
    for first, last in zip(firsts[np.append(True, is_apart)], lasts[np.append(is_apart, True)], strict=True):
        duration_s = gaze.time_s[last] - gaze.time_s[first] + gaze.interval_s
        is_long_enough = duration_s >= SHORTEST_FIXATION_S - TIME_TOLERANCE_S
        movement[first : last + 1] = FIXATION if is_long_enough else UNKNOWN
    return movement
