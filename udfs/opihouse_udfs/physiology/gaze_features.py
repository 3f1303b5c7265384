"""Fixation, saccade, pupil and entropy measures of a stretch of gaze."""

from collections import Counter

import numpy as np

from opihouse_udfs.physiology.gaze import (
    DIRECTIONS,
    FIXATION,
    MOVEMENT,
    POINT,
    PUPILS,
    SACCADE,
    SIGNALS,
    UNKNOWN,
    Gaze,
    angle_deg,
)

GAZE_FEATURES = (
    "tracked_s",
    "fixation_count",
    "fixation_rate_per_s",
    "fixation_duration_mean_s",
    "fixation_share",
    "saccade_count",
    "saccade_rate_per_s",
    "saccade_duration_mean_s",
    "saccade_amplitude_mean_deg",
    "pupil_diameter_mean_mm",
    "pupil_diameter_sd_mm",
    "stationary_entropy_bits",
    "transition_entropy_bits",
)


def signals_behind(feature: str) -> list[tuple[str, ...]]:
    """What a feature is computed from: at least one signal of each group, since one eye is enough.

    >>> signals_behind("stationary_entropy_bits")
    [('Eye movement type',), ('Gaze point X',), ('Gaze point Y',)]
    """
    if feature.startswith("pupil"):
        return [SIGNALS[PUPILS]]
    groups: list[tuple[str, ...]] = [(MOVEMENT,)]
    if "entropy" in feature:
        groups += [(axis,) for axis in SIGNALS[POINT]]
    if "amplitude" in feature:
        groups += [SIGNALS[DIRECTIONS][axis::3] for axis in range(3)]
    return groups


def gaze_features(gaze: Gaze, interval_s: float, entropy_bin_px: float) -> dict[str, float]:
    """Each of `GAZE_FEATURES`, NaN where it is undefined. Rates and shares are of the tracked time.

    Directions must be unsmoothed: an average spreads a saccade into the samples that measure its amplitude.
    """
    features = dict.fromkeys(GAZE_FEATURES, np.nan)
    tracked = gaze.is_tracked
    features["tracked_s"] = tracked_s = tracked.sum() * interval_s
    if not tracked_s:
        return features

    _, firsts, counts = np.unique(gaze.event, return_index=True, return_counts=True)
    lasts, kinds = firsts + counts - 1, gaze.movement[firsts]
    durations_s = gaze.time_s[lasts] - gaze.time_s[firsts] + interval_s
    # An export without movement types has not shown that there were no fixations.
    if (kinds != UNKNOWN).any():
        for name, kind in (("fixation", FIXATION), ("saccade", SACCADE)):
            features[f"{name}_count"] = count = (kinds == kind).sum()
            features[f"{name}_rate_per_s"] = count / tracked_s
            features[f"{name}_duration_mean_s"] = _mean(durations_s[kinds == kind])
        features["fixation_share"] = (gaze.movement == FIXATION).sum() / tracked.sum()

    # A saccade runs from the sample before its first to the sample after its last.
    inner = (kinds == SACCADE) & (firsts > 0) & (lasts < len(tracked) - 1)
    before, after = firsts[inner] - 1, lasts[inner] + 1
    unbroken = gaze.time_s[after] - gaze.time_s[before] < durations_s[inner] + 2.5 * interval_s
    origin, target = (gaze.measured[rows[unbroken], DIRECTIONS].reshape(-1, 2, 3) for rows in (before, after))
    features["saccade_amplitude_mean_deg"] = _mean(angle_deg(origin, target))

    # Each eye by itself: pupils differ in size, so a mean of both would jump whenever one is lost.
    eyes = [eye[np.isfinite(eye)] for eye in gaze.measured[:, PUPILS].T]
    features["pupil_diameter_mean_mm"] = _mean(np.array([eye.mean() for eye in eyes if len(eye)]))
    features["pupil_diameter_sd_mm"] = _mean(np.array([eye.std(ddof=1) for eye in eyes if len(eye) > 1]))

    middles = gaze.measured[((firsts + lasts) // 2)[kinds == FIXATION], POINT]
    middles = middles[np.isfinite(middles).all(axis=1)]
    if len(middles) > 1:
        stationary, transition = gaze_entropies(np.floor(middles / entropy_bin_px))
        features["stationary_entropy_bits"], features["transition_entropy_bits"] = stationary, transition
    return features


def gaze_entropies(cells: np.ndarray) -> tuple[float, float]:
    """The entropy of the cell that a fixation falls in, and of the next cell given this one, in bits.

    Both are Shannon entropies of the observed shares, which come out too low where fixations are few.

    >>> gaze_entropies(np.array([[0, 0], [1, 0]] * 4))
    (1.0, 0.0)
    """

    def bits(rows: np.ndarray) -> float:
        counts = np.array([*Counter(map(tuple, rows.tolist())).values()])
        return float(counts @ np.log2(len(rows) / counts) / len(rows))

    return bits(cells), max(0.0, bits(np.hstack([cells[:-1], cells[1:]])) - bits(cells[:-1]))


def _mean(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if finite.size else np.nan
