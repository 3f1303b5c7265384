"""A recording as blocks of two seconds, and how far each track ranges in each."""

import numpy as np

from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.tracks import Track
from opihouse_udfs.traces import Columns

BLOCK_S, LEAST_BLOCK_SAMPLES = 2, 3
# No live sensor on a hand is this steady.
FROZEN_MM = 0.005
# Sensor noise stays within this.
STILL_MM = 0.5
# A limb works in a block if it covers as much as this long at the moving speed.
WORK_S = 1
OUTER_SHARE = 0.02
DEAD_AXIS_SHARE = 1 / 3


class Blocks:
    """`range_mm` has each track's range by axis and block, and NaN where it was not observed."""

    def __init__(
        self, samples: Columns, tracks: list[Track], interval_s: float, rules: MovementRules
    ) -> None:
        time_s = samples["time_s"]
        size = max(LEAST_BLOCK_SAMPLES, round(BLOCK_S / interval_s))
        firsts = np.arange(0, max(len(time_s) - size + 1, 1), size)
        self.time_s, self.interval_s, self.rules = time_s, interval_s, rules
        self._samples = samples
        self.limbs = [track for track in tracks if track.group != "camera"]
        self.edges_s = np.append(time_s[firsts], time_s[-1])
        self.width_s = size * interval_s
        self._low_mm, self._high_mm = (
            {
                track: np.array([extreme.reduceat(samples[axis], firsts) for axis in track.position])
                for track in tracks
            }
            for extreme in (np.fmin, np.fmax)
        )
        self.range_mm = {track: self._high_mm[track] - self._low_mm[track] for track in tracks}

    def of_kind(self, group: str) -> list[Track]:
        return [limb for limb in self.limbs if limb.group == group]

    @property
    def main_limbs(self) -> list[Track]:
        return self.of_kind("hand") or self.limbs

    def is_frozen(self, limb: Track) -> np.ndarray:
        return np.asarray(self.range_mm[limb].max(axis=0) <= FROZEN_MM)

    def is_still(self, limb: Track) -> np.ndarray:
        return np.asarray(self.range_mm[limb].max(axis=0) <= STILL_MM)

    def is_working(self, limb: Track) -> np.ndarray:
        return np.asarray(self.range_mm[limb].max(axis=0) >= WORK_S * self.rules.speed_mm_s(limb.group))

    def count_working(self, limbs: list[Track]) -> np.ndarray:
        return sum((self.is_working(limb) for limb in limbs), np.zeros(len(self.edges_s) - 1, int))

    def are_all_frozen(self) -> np.ndarray:
        return np.asarray(np.all([self.is_frozen(limb) for limb in self.limbs], axis=0))

    def dead_axes(self, track: Track) -> int:
        """How many of its coordinates stay the same through much of its work."""
        works = self.is_working(track)
        frozen_blocks = (self.range_mm[track][:, works] <= FROZEN_MM).sum(axis=1)
        return int((frozen_blocks > max(1, DEAD_AXIS_SHARE * works.sum())).sum())

    def live_span_s(self) -> tuple[float, float]:
        """Before and after it, no position changes at all."""
        live = np.flatnonzero(~self.are_all_frozen())
        if not len(live):
            return float(self.time_s[0]), float(self.time_s[0])
        return self._changes_s(live[0])[0], self._changes_s(live[-1])[1]

    def _changes_s(self, block: int) -> tuple[float, float]:
        """When the first change of position in the block begins, and the last ends."""
        first, last = np.searchsorted(self.time_s, self.edges_s[block : block + 2])
        axes = [self._samples[axis][first : last + 1] for limb in self.limbs for axis in limb.position]
        changes = first + np.flatnonzero((np.diff(axes) != 0).any(axis=0))
        return float(self.time_s[changes[0]]), float(self.time_s[changes[-1] + 1])

    def unseen_outside_s(self, start_s: float, stop_s: float) -> float:
        """How long, before and after the span, work could have gone on unobserved."""
        is_lost = np.isnan([self.range_mm[limb][0] for limb in self.main_limbs])
        # An instrument is lost whenever it is out of its arm.
        is_unseen = is_lost.any(axis=0) if self.main_limbs[0].group == "hand" else is_lost.all(axis=0)
        is_outside = (self.edges_s[1:] <= start_s) | (self.edges_s[:-1] >= stop_s)
        lost_rows_s = np.diff(self.time_s)
        is_gap = (lost_rows_s > self.width_s) & ((self.time_s[1:] <= start_s) | (self.time_s[:-1] >= stop_s))
        return float((is_unseen & is_outside).sum() * self.width_s + lost_rows_s[is_gap].sum())

    def size_mm(self, track: Track, span_s: tuple[float, float]) -> dict[str, float]:
        """Its widest axis's range but for rare excursions, and its usual distance from the origin."""
        is_within = (self.edges_s[1:] > span_s[0]) & (self.edges_s[:-1] < span_s[1])
        is_seen = is_within & np.isfinite(self.range_mm[track]).all(axis=0)
        if not is_seen.any():
            return {"extent_mm": 0, "reach_mm": 0}
        low_mm = np.quantile(self._low_mm[track][:, is_seen], OUTER_SHARE, axis=1)
        high_mm = np.quantile(self._high_mm[track][:, is_seen], 1 - OUTER_SHARE, axis=1)
        return {
            "extent_mm": float((high_mm - low_mm).max()),
            "reach_mm": float(np.maximum(np.abs(low_mm), np.abs(high_mm)).max()),
        }
