"""Decides which of several annotators' marks of one step in one case are the same instance."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from statistics import median

import numpy as np

Interval = tuple[float, float]


def match_marks(
    annotators: Sequence[Hashable], intervals: Sequence[Interval], slack_s: float
) -> tuple[list[int], Hashable]:
    """Number each mark's instance, and name the lead: the annotator who agrees best with the others.

    The lead's marks found the instances. The others join them in order of agreement, with at most one mark
    each to an instance, and a mark that fits none founds its own. The matching is greedy, by overlap over
    union, so where annotators split a step differently it follows the lead.

    >>> match_marks("aabbc", [(0, 9), (20, 29), (1, 9), (21, 30), (22, 28)], slack_s=1)
    ([0, 1, 0, 1, 1], 'a')
    """
    marks: dict[Hashable, list[int]] = {}
    for index, annotator in enumerate(annotators):
        marks.setdefault(annotator, []).append(index)
    times_s = np.array(intervals, float)
    agreement = dict.fromkeys(marks, 0.0)
    for one, other in combinations(marks, 2):
        pairs = _pair(times_s[marks[one]], times_s[marks[other]], slack_s)
        score = sum(overlap for _, _, overlap in pairs) / (len(marks[one]) + len(marks[other]))
        agreement[one] += score
        agreement[other] += score
    # Of two who agree equally, one more likely missed an instance than the other invented it.
    lead, *others = sorted(marks, key=lambda name: (-round(agreement[name], 9), -len(marks[name])))
    instances = [[index] for index in marks[lead]]
    for annotator in others:
        centres_s = [
            [median(intervals[index][end] for index in found) for end in (0, 1)] for found in instances
        ]
        joined = {
            mark: found for found, mark, _ in _pair(np.array(centres_s), times_s[marks[annotator]], slack_s)
        }
        for mark, index in enumerate(marks[annotator]):
            if mark in joined:
                instances[joined[mark]].append(index)
            else:
                instances.append([index])
    numbers = {index: number for number, found in enumerate(instances) for index in found}
    return [numbers[index] for index in range(len(intervals))], lead


def _pair(known_s: np.ndarray, new_s: np.ndarray, slack_s: float) -> list[tuple[int, int, float]]:
    """Pair intervals one to one, best overlap over union first, after widening each by the slack."""
    starts_s, stops_s = known_s.T[:, :, None]
    shared_s = np.minimum(stops_s, new_s[:, 1]) - np.maximum(starts_s, new_s[:, 0])
    spanned_s = np.maximum(stops_s, new_s[:, 1]) - np.minimum(starts_s, new_s[:, 0])
    overlap = (shared_s + 2 * slack_s) / (spanned_s + 2 * slack_s)
    candidates = np.argwhere(overlap > 0)
    pairs: dict[int, int] = {}
    taken = set()
    for known, new in candidates[np.argsort(-overlap[overlap > 0], kind="stable")].tolist():
        if known not in pairs and new not in taken:
            pairs[known] = new
            taken.add(new)
    # A mark that also covers most of an instance left without a partner lumps the two, and is neither.
    swallowed = shared_s > (stops_s - starts_s) / 2 + slack_s / 2
    swallowed[list(pairs)] = False
    lumps = swallowed.any(axis=0)
    return [(known, new, overlap[known, new]) for known, new in pairs.items() if not lumps[new]]
