"""Hands, instruments, grips and wrists that stand still although the work goes on."""

from collections.abc import Iterator

import numpy as np

from opihouse_udfs.gaps import runs
from opihouse_udfs.opis.tracks import Track, rotation_name
from opihouse_udfs.screening.blocks import Blocks
from opihouse_udfs.traces import Columns

# Of work that a limb misses. A clutch or a camera move is over sooner.
LONG_S = 10
# In a short recording less is enough: this many blocks, if they are this share of the work.
FROZEN_HAND, IDLE_INSTRUMENT = (2, 0.1), (3, 0.15)
# A limb that could be resting must sit out this share of the others' work, or less if it never resumes.
LONG_REST_SHARE, LAST_REST_SHARE = 1 / 3, 0.2
# A track that is frozen this many times and resumes is logged too coarsely to show a resting hand's tremor.
HABITUAL_RESTS = 3
# In a slower log, the leap that ends a freeze looks like any other.
CATCH_UP_SHOWS_FROM_HZ = 10
FROZEN_LOG_SHARE = 0.1

Found = Iterator[tuple[int, int, bool]]  # the first block, the one after the last, and `could_be_rest`


def stalls(blocks: Blocks, twins: list[tuple[Track, Track]]) -> Iterator[dict[str, object]]:
    """Stretches in which one limb is still while the others work, by fixed rules on blocks of two seconds.

    Positions alone cannot always tell dead tracking from a resting limb, so a doubtful one `could_be_rest`.
    """
    # A mapping may let an arm stand for the hand that drives it.
    stand_ins = {limb for pair in twins for limb in pair if pair[0].group != pair[1].group}
    hands = [hand for hand in blocks.of_kind("hand") if hand not in stand_ins]
    limbs = [*hands, *blocks.of_kind("tool")]
    for limb in limbs:
        others_work = blocks.count_working([other for other in limbs if other != limb]) > 0
        if limb in hands:
            found = [*_hand_stalls(blocks, limb, others_work), *_frozen_log(blocks)]
        else:
            found = [*_instrument_stalls(blocks, limb, blocks.count_working(hands) == 2, others_work)]
        for first, after, could_be_rest in found:
            start_s, stop_s = blocks.edges_s[[first, after]].tolist()
            yield {"track": limb.name, "start_s": start_s, "stop_s": stop_s, "could_be_rest": could_be_rest}


def stuck_signals(samples: Columns, blocks: Blocks) -> Iterator[dict[str, object]]:
    """Each working limb's grip and orientation, whether it never changes, and the OPIs that rest on it."""
    for limb in blocks.limbs:
        subjects = (limb.subject, limb.group)
        signals = {
            f"grip of {limb.name}": ([limb.grip], [f"{each}_gripper_actions" for each in subjects]),
            f"orientation of {limb.name}": (limb.orientation, [rotation_name(each) for each in subjects]),
        }
        for signal, (columns, metrics) in signals.items():
            if columns[0] in samples and blocks.is_working(limb).any():
                changes = (np.fmax.reduce(samples[name]) > np.fmin.reduce(samples[name]) for name in columns)
                yield {"signal": signal, "is_stuck": not any(changes), "metrics": metrics}


def _hand_stalls(blocks: Blocks, hand: Track, others_work: np.ndarray) -> Found:
    is_frozen = blocks.is_frozen(hand)
    rests_exactly = len(_inner_runs(is_frozen)) >= HABITUAL_RESTS
    for first, after in runs(blocks.is_still(hand)):
        frozen_blocks = (is_frozen & others_work)[first:after].sum()
        if not rests_exactly and _matters(blocks, frozen_blocks, others_work, *FROZEN_HAND):
            yield first, after, False
        elif _sits_out(blocks, others_work, first, after):
            yield first, after, True


def _instrument_stalls(
    blocks: Blocks, tool: Track, both_hands_work: np.ndarray, others_work: np.ndarray
) -> Found:
    """Two hands drive two instruments, so any other may be parked, which only other cases can tell."""
    others = [blocks.is_working(other) for other in blocks.of_kind("tool") if other != tool]
    undriven = blocks.is_frozen(tool) & both_hands_work
    for first, after in runs(blocks.is_still(tool)):
        in_use = sum(bool(works[first:after].any()) for works in others)
        if in_use < 2 and _matters(blocks, undriven[first:after].sum(), others_work, *IDLE_INSTRUMENT):
            yield first, after, in_use > 0 and not tool.name.endswith(("_left", "_right"))
        elif _sits_out(blocks, others_work, first, after):
            yield first, after, True


def _frozen_log(blocks: Blocks) -> Found:
    if blocks.interval_s > 1 / CATCH_UP_SHOWS_FROM_HZ:
        work_blocks = (blocks.count_working(blocks.limbs) > 0).sum()
        for first, after in _inner_runs(blocks.are_all_frozen()):
            if after - first >= max(LONG_S / blocks.width_s, FROZEN_LOG_SHARE * work_blocks):
                yield first, after, True


def _inner_runs(mask: np.ndarray) -> list[tuple[int, int]]:
    return [(first, after) for first, after in runs(mask) if first > 0 and after < len(mask)]


def _matters(blocks: Blocks, missed_blocks: int, work: np.ndarray, least_blocks: int, share: float) -> bool:
    return bool(missed_blocks >= min(LONG_S / blocks.width_s, max(least_blocks, share * work.sum())))


def _sits_out(blocks: Blocks, work: np.ndarray, first: int, after: int) -> bool:
    share = LONG_REST_SHARE if work[after:].any() else LAST_REST_SHARE
    return bool(work[first:after].sum() >= max(LONG_S / blocks.width_s, share * work.sum()))
