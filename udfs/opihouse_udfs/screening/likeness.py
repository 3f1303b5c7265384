"""Movement that was logged twice: under two tracks' names, or under two cases'."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from opihouse_udfs.opis.tracks import Track
from opihouse_udfs.screening.blocks import FROZEN_MM, STILL_MM, Blocks
from opihouse_udfs.traces import Columns

TWIN_SHARE, LEAST_TWIN_BLOCKS = 0.25, 3


def twins(blocks: Blocks) -> Iterator[tuple[Track, Track]]:
    """Pairs that make exactly the same movements for much of the time, even if mirrored or shifted."""
    for one, other in combinations(blocks.limbs, 2):
        moves = blocks.range_mm[one].max(axis=0) > STILL_MM
        same = (np.abs(blocks.range_mm[one] - blocks.range_mm[other]) <= FROZEN_MM).all(axis=0)
        if (moves & same).sum() >= max(LEAST_TWIN_BLOCKS, TWIN_SHARE * moves.sum()):
            yield one, other


def landmarks(samples: Columns, limbs: list[Track]) -> list[str]:
    """Each limb's outermost points, which a copy keeps when it is retimed, padded, cut or saved anew.

    A point comes with its neighbours and counts only in passing, since any recording may rest at the
    robot's home position.
    """
    found = set()
    for limb in limbs:
        axes = [samples[name] for name in limb.position]
        for axis in axes:
            for extreme in (np.fmin, np.fmax):
                at = int(np.argmax(axis == extreme.reduce(axis)))
                around = np.array([each[max(at - 1, 0) : at + 2] for each in axes])
                if around.shape[1] == 3 and np.isfinite(around).all() and np.diff(around).any():
                    found.add(" ".join(f"{value:.2f}" for value in around.ravel()))
    return sorted(found)
