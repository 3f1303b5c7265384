"""Maps one device's clock onto another's from the triggers that both received."""

import numpy as np
import scipy

JITTER_S = 0.04
DRIFT = 2e-4  # twice what two quartz clocks can differ by
MATCHED_SHARE = 0.8
ANCHORS = 10
MOST_CHANCE = 0.01
# The pairing is chosen on the first triggers, before drift could amount to a whole beat.
OPENING_TRIGGERS = 256
MOST_TRIGGERS = 100_000  # more is noise on a trigger line


def match_triggers(source_s: np.ndarray, target_s: np.ndarray) -> tuple[float, float] | None:
    """The slope and offset with `target = slope * source + offset`, or None unless one pairing stands out.

    Either device may have missed triggers or logged others. Evenly spaced pulses fit as well when shifted
    by one, a lone trigger fits anything, and two fit somewhere among many, so none of these is accepted.
    An even pulse is accepted if both devices saw two pulses off its beat, as in a distinct opening.

    >>> np.round(match_triggers(np.array([1.0, 4, 11]), np.array([0.5, 3, 6, 13])), 6).tolist()
    [1.0, 2.0]
    >>> match_triggers(np.arange(9.0), np.arange(9.0) + 2) is None
    True
    """
    all_source_s, target_s = np.unique(source_s), np.unique(target_s)
    source_s = all_source_s[:OPENING_TRIGGERS]
    fewest = min(len(source_s), len(target_s))
    if fewest < 2 or len(target_s) > MOST_TRIGGERS:
        return None
    midpoints_s = (target_s[1:] + target_s[:-1]) / 2
    anchors = [(source, target) for source in source_s[:ANCHORS] for target in target_s]

    def pairs(source: float, target: float) -> tuple[np.ndarray, np.ndarray]:
        moved_s = source_s + target - source
        nearest_s = target_s[np.searchsorted(midpoints_s, moved_s)]
        is_close = np.abs(nearest_s - moved_s) <= JITTER_S + DRIFT * np.abs(source_s - source)
        return source_s[is_close], nearest_s[is_close]

    counts = np.array([len(np.unique(pairs(*anchor)[1])) for anchor in anchors])
    best = int(counts.argmax())
    matched_s, matches_s = pairs(*anchors[best])
    if counts[best] < max(2, MATCHED_SHARE * fewest):
        return None
    agreed = set(zip(matched_s, matches_s, strict=True))
    rival = max(
        (count for count, anchor in zip(counts, anchors, strict=True) if anchor not in agreed), default=0
    )
    is_distinct = counts[best] - rival >= 2 and _off_beat_count(matches_s) >= 2
    if rival >= max(2, min(counts[best] - 1, MATCHED_SHARE * counts[best])) and not is_distinct:
        return None
    few_s, many_s = sorted((source_s, target_s), key=len)
    if _chance(few_s, many_s, int(counts[best])) > MOST_CHANCE:
        return None
    slope, offset_s = _fit(matched_s, matches_s)
    count = OPENING_TRIGGERS
    while count < len(all_source_s):
        count *= 2
        moved_s = slope * all_source_s[:count] + offset_s
        nearest_s = target_s[np.searchsorted(midpoints_s, moved_s)]
        if (is_close := np.abs(nearest_s - moved_s) <= JITTER_S).sum() >= len(matched_s):
            slope, offset_s = _fit(all_source_s[:count][is_close], nearest_s[is_close])
    return slope, offset_s


def _off_beat_count(times_s: np.ndarray) -> int:
    """The triggers that have no other one beat before or after them. The beat is the median interval."""
    apart_s = np.abs(times_s[:, None] - times_s)
    return int((np.abs(apart_s - np.median(np.diff(times_s))) > JITTER_S).all(axis=1).sum())


def _fit(matched_s: np.ndarray, matches_s: np.ndarray) -> tuple[float, float]:
    slope = float(np.clip(np.polyfit(matched_s, matches_s, 1)[0], 1 - DRIFT, 1 + DRIFT))
    return slope, float(np.mean(matches_s - slope * matched_s))


def _chance(few_s: np.ndarray, many_s: np.ndarray, matched: int) -> float:
    """About how many shifts would pair this many triggers if the two lists were unrelated."""
    tolerance_s = JITTER_S + DRIFT * np.mean(few_s[1:] - few_s[0])
    hit = -np.expm1(-2 * tolerance_s * (len(many_s) - 1) / np.ptp(many_s))
    return float(len(many_s) * scipy.special.bdtrc(matched - 2, len(few_s) - 1, hit))
