"""The paper's sliding windows."""

import numpy as np

from opihouse_udfs.conventions import TIME_TOLERANCE_S

SLICES = 10  # of a window, which the network reads one after another
OVERLAP = 0.5
SHORTEST_S = 1.25  # always holds one frame of band power


def window_spans(start_s: float, stop_s: float, window_s: float) -> list[tuple[float, float]]:
    """Whole windows that overlap by half; a stretch shorter than one window gives one, to be padded.

    >>> window_spans(1, 12, 5), window_spans(1, 3, 5), window_spans(1, 2, 5)
    ([(1.0, 6.0), (3.5, 8.5), (6.0, 11.0)], [(1.0, 3.0)], [])
    """
    if stop_s - start_s < SHORTEST_S:
        return []
    hop_s = window_s * (1 - OVERLAP)
    count = max(1, int(np.floor((stop_s + TIME_TOLERANCE_S - start_s - window_s) / hop_s)) + 1)
    starts_s = start_s + hop_s * np.arange(count)
    return [(float(first_s), float(min(first_s + window_s, stop_s))) for first_s in starts_s]


def samples_per_slice(window_s: float, rate_hz: float) -> int:
    """Rounded down, so that a window never reaches past its segment.

    >>> samples_per_slice(5, 512), samples_per_slice(3, 512)
    (256, 153)
    """
    return int(window_s * rate_hz / SLICES + 1e-9)
