"""The span from the start of the first sustained movement to the end of the last."""

import numpy as np

from opihouse_udfs.geometry import length
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.tracks import Track
from opihouse_udfs.traces import Columns

# Tremor and sensor noise cancel over this long.
DISPLACEMENT_S = 0.5
# A movement is sustained if it fills over half of this.
SUSTAINED_S = 2
# Slow work would fall below a fixed speed and look brief, so the speed that counts as moving is lowered
# until this share of the distance is covered at it. It never falls to that of sensor noise.
COVERED_SHARE, SPEED_SHARES = 2 / 3, (1, 1 / 2, 1 / 4)


def active_span_s(
    samples: Columns, limbs: list[Track], interval_s: float, rules: MovementRules
) -> tuple[float, float] | None:
    """By the hands, or else the instruments. Still time added at either end does not move it.

    Any sustained movement counts, so setting up or withdrawing the instruments lengthens the span.
    """
    time_s = samples["time_s"]
    # At 25 Hz half a second is 12.5 samples, and rounding error must not decide which way that goes.
    lag, reach = (max(1, int(span_s / interval_s + 0.51)) for span_s in (DISPLACEMENT_S, SUSTAINED_S / 2))
    for group in ("hand", "tool"):
        speeds = [_speed_mm_s(samples, limb, lag, interval_s) for limb in limbs if limb.group == group]
        if not speeds:
            continue
        fastest = np.nan_to_num(np.fmax.reduce(speeds), posinf=0)
        moving = fastest >= _moving_speed_mm_s(fastest, rules.speed_mm_s(group))
        so_far = np.pad(moving, (reach + 1, reach)).cumsum()
        sustained = np.flatnonzero(moving & (so_far[2 * reach + 1 :] - so_far[: -2 * reach - 1] > reach))
        if len(sustained):
            # Displacement i ends at sample i, and is the first or last to hold a part of the movement.
            first, last = max(sustained[0] - 1, 0), min(sustained[-1] - lag + 1, len(time_s) - 1)
            if first < last:
                return float(time_s[first]), float(time_s[last])
    return None


def _speed_mm_s(samples: Columns, limb: Track, lag: int, interval_s: float) -> np.ndarray:
    """Over the `lag` samples that lead to each one, as if the track rested beyond the recording's ends."""

    def change(column: str) -> np.ndarray:
        padded = np.pad(samples[column], lag, "edge")
        return padded[lag:] - padded[:-lag]

    return length(*map(change, limb.position)) / np.maximum(change("time_s"), lag * interval_s)


def _moving_speed_mm_s(speed_mm_s: np.ndarray, usual_mm_s: float) -> float:
    candidates_mm_s = [share * usual_mm_s for share in SPEED_SHARES]
    covered = [speed_mm_s[speed_mm_s >= candidate].sum() for candidate in candidates_mm_s]
    return candidates_mm_s[int(np.argmax(np.array(covered) >= COVERED_SHARE * covered[-1]))]
