"""How fast a recording moves, and whether it skips."""

import numpy as np

from opihouse_udfs.geometry import travel_mm
from opihouse_udfs.opis.tracks import Track
from opihouse_udfs.traces import Columns

# Over this long, a fast log's sensor noise adds little.
STRIDE_S = 0.1
BRISK_QUANTILE = 0.9
SKIP_RATIO = 2


def pace(
    samples: Columns, limbs: list[Track], interval_s: float, span_s: tuple[float, float]
) -> dict[str, object]:
    """The brisk speed of the fastest limb, and whether all leap at once, as where rows were lost."""
    first, after = np.searchsorted(samples["time_s"], span_s)
    rows = slice(first, after + 1, max(1, round(STRIDE_S / interval_s)))
    elapsed_s = np.diff(samples["time_s"][rows])
    speeds = [travel_mm(samples[axis][rows] for axis in limb.position) / elapsed_s for limb in limbs]
    fastest, slowest = np.fmax.reduce(speeds), np.minimum.reduce(speeds)
    if not (is_seen := np.isfinite(fastest)).any():
        return {}
    brisk_mm_s = float(np.quantile(fastest[is_seen], BRISK_QUANTILE))
    return {"brisk_speed_mm_s": brisk_mm_s, "skips": bool((slowest > SKIP_RATIO * brisk_mm_s).any())}
