"""Stretches in which a hand or an instrument stands still although the work goes on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opihouse_udfs.gaps import runs
from opihouse_udfs.opis.tracks import Track
from opihouse_udfs.screening.blocks import Blocks
from opihouse_udfs.screening.likeness import twins

# Of others' work during the stretch. A clutch or a camera move is over sooner.
LEAST_WORK_S = 10
# In a short recording, this share of their work is enough for a frozen hand.
FROZEN_SHARE = 0.1
# A limb that could be resting must sit out this share of the others' work.
LONG_REST_SHARE = 1 / 3
# A track that is frozen this many times and resumes is logged too coarsely to show a resting hand's tremor.
HABITUAL_RESTS = 3


class Stall(NamedTuple):
    track: str
    start_s: float
    stop_s: float
    could_be_rest: bool


def stalls(blocks: Blocks) -> Iterator[Stall]:
    # A mapping may let an arm stand for the hand that drives it.
    stand_ins = {limb for pair in twins(blocks) for limb in pair if pair[0].group != pair[1].group}
    hands = [hand for hand in blocks.of_kind("hand") if hand not in stand_ins]
    for limb in [*hands, *blocks.of_kind("tool")]:
        others = [other for other in [*hands, *blocks.of_kind("tool")] if other != limb]
        others_work = np.any([blocks.is_working(other) for other in others], axis=0)
        if not others_work.any():
            continue
        find = _hand_stalls if limb in hands else _instrument_stalls
        for first, after, could_be_rest in find(blocks, limb, hands, others_work):
            yield Stall(limb.name, float(blocks.edges_s[first]), float(blocks.edges_s[after]), could_be_rest)


def _hand_stalls(
    blocks: Blocks, hand: Track, hands: list[Track], others_work: np.ndarray
) -> Iterator[tuple[int, int, bool]]:
    is_frozen = blocks.is_frozen(hand)
    rests = [run for run in runs(is_frozen) if run[0] > 0 and run[1] < len(is_frozen)]
    for first, after in runs(blocks.is_still(hand)):
        during = slice(first, after)
        missed = (is_frozen & others_work)[during]
        matters = _is_long(blocks, missed) or missed.sum() > max(1, FROZEN_SHARE * others_work.sum())
        if matters and len(rests) < HABITUAL_RESTS:
            yield first, after, False
        elif _sits_out(blocks, others_work, during):
            yield first, after, True


def _instrument_stalls(
    blocks: Blocks, tool: Track, hands: list[Track], others_work: np.ndarray
) -> Iterator[tuple[int, int, bool]]:
    """Two hands drive two instruments, so any other may be parked."""
    others = [other for other in blocks.of_kind("tool") if other != tool]
    both_hands_work = np.sum([blocks.is_working(hand) for hand in hands], axis=0) == 2
    for first, after in runs(blocks.is_still(tool)):
        during = slice(first, after)
        in_use = sum(bool(blocks.is_working(other)[during].any()) for other in others)
        if in_use >= 2:
            continue
        if len(hands) == 2 and _is_long(blocks, both_hands_work[during]):
            yield first, after, in_use > 0 and not tool.name.endswith(("_left", "_right"))
        elif _sits_out(blocks, others_work, during):
            yield first, after, True


def _is_long(blocks: Blocks, works: np.ndarray) -> bool:
    return bool(works.sum() * blocks.width_s >= LEAST_WORK_S)


def _sits_out(blocks: Blocks, others_work: np.ndarray, during: slice) -> bool:
    missed = others_work[during]
    return _is_long(blocks, missed) and bool(missed.sum() >= LONG_REST_SHARE * others_work.sum())
