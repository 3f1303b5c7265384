"""The test of a group difference that takes the surgeon, not the case, as its unit.

A cell is one surgeon's mean in one group. Surgeons who are in one group exchange their labels with each
other; a surgeon who is in several exchanges labels among their own cells only.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from opihouse_udfs.statistics.columns import ALPHA, ROUNDING_SHARE, ratio, sum_by, tie_rounding_error

PERMUTATIONS = 9999
# A column that this many of the first draws already exceed has a p-value near 0.1 or more, and stops there.
FIRST_DRAWS, ENOUGH_EXCEEDING = 999, 100
SEED = 0
TINY = 1e-12

# Maps arrangements of labels, and the columns to use, to one statistic per arrangement and column.
Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Cells(NamedTuple):
    """`means` has a row per cell: first the `singles` of surgeons in one group, then the rest by surgeon."""

    means: np.ndarray
    groups: np.ndarray
    surgeons: np.ndarray
    singles: int

    @classmethod
    def of(cls, values: np.ndarray, groups: np.ndarray, surgeons: np.ndarray) -> "Cells":
        """Cases of unknown surgeons are left out, since nobody knows which of them are independent."""
        known, width = surgeons >= 0, groups.max() + 1
        keys = surgeons[known] * width + groups[known]
        cells, cases = np.unique(keys, return_counts=True)
        means = sum_by(keys, values[known]) / cases[:, None]
        surgeons, groups = np.divmod(cells, width)
        is_single = np.bincount(surgeons)[surgeons] == 1
        # Surgeons of one group, with no peers in another, say nothing about a difference.
        singles = np.flatnonzero(is_single & (len(set(groups[is_single])) > 1))
        order = np.concatenate([singles, np.flatnonzero(~is_single)])
        return cls(means[order], groups[order], surgeons[order], len(singles))

    @property
    def design(self) -> str | None:
        if not len(self.groups):
            return None
        return {0: "within_surgeons", len(self.groups): "between_surgeons"}.get(self.singles, "mixed")

    @property
    def blocks(self) -> tuple[tuple[int, ...], ...]:
        """The labels, in the sets within which they are exchanged."""
        starts = self.singles + np.unique(self.surgeons[self.singles :], return_index=True)[1]
        return tuple(tuple(block.tolist()) for block in np.split(self.groups, starts) if len(block))

    @property
    def smallest_p(self) -> float:
        """The share of arrangements that only rename the groups, and so are as extreme as the real one."""
        blocks = self.blocks
        # Two groups can exchange names if each block has as many cells of the one as of the other.
        alike = Counter(tuple(block.count(group) for block in blocks) for group in set(self.groups.tolist()))
        return math.prod(map(math.factorial, alike.values())) / math.prod(map(_count_orders, blocks))

    @property
    def are_enough(self) -> bool:
        """Whether any values at all could bring these surgeons' p-value down to 0.05."""
        _, sizes = np.unique(self.groups, return_counts=True)
        return self.smallest_p <= ALPHA and (len(sizes) > 2 or sizes.min() > 1)

    def differences(self, a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
        """Group a minus group b: between the surgeons who are in one group, and within those in both."""
        is_single = np.arange(len(self.groups)) < self.singles
        in_both = np.isin(self.surgeons, np.intersect1d(*(self.surgeons[self.groups == g] for g in (a, b))))

        def difference(cells: np.ndarray) -> np.ndarray:
            of_a, of_b = (self.means[cells & (self.groups == group)] for group in (a, b))
            if not len(of_a) or not len(of_b):
                return np.full(self.means.shape[1], np.nan)
            return np.asarray(of_a.mean(axis=0) - of_b.mean(axis=0))

        return difference(is_single), difference(in_both)

    def direction(self, a: int, b: int) -> np.ndarray:
        """1 where the test's contrast has group a above group b, -1 where below, and else 0."""
        scores = np.vstack([_standardised(part) for part in _centred(self, self.means)])
        of_a, of_b = (ratio(scores[self.groups == g].sum(axis=0), (self.groups == g).sum()) for g in (a, b))
        return np.asarray((of_a - of_b > ROUNDING_SHARE).astype(int) - (of_b - of_a > ROUNDING_SHARE))


def surgeon_p_values(cells: Cells) -> np.ndarray | None:
    """Two-sided p-values, or None if the surgeons are too few."""
    if not cells.are_enough:
        return None
    arrangements, is_exact = _arrangements(cells.blocks)
    # Equal means can differ by the order of summation.
    cells = cells._replace(means=tie_rounding_error(cells.means))
    if len(set(cells.groups)) > 2:
        statistic = _kruskal_wallis(cells)
    else:
        statistic = _welch(cells) if cells.design == "between_surgeons" else _contrast(cells)

    columns = np.arange(cells.means.shape[1])
    observed = statistic(cells.groups[None], columns)[0] * (1 - 1e-9) - TINY

    def exceeding(labels: np.ndarray, columns: np.ndarray) -> np.ndarray:
        batches = np.array_split(labels, max(1, len(labels) * len(columns) // 50_000))
        return np.sum([(statistic(b, columns) >= observed[columns]).sum(axis=0) for b in batches], axis=0)

    if is_exact:
        return np.asarray(exceeding(arrangements, columns) / len(arrangements))
    counts = exceeding(arrangements[:FIRST_DRAWS], columns)
    p_values = (counts + 1) / (FIRST_DRAWS + 1)
    if len(small := np.flatnonzero(counts < ENOUGH_EXCEEDING)):
        p_values[small] = (counts[small] + exceeding(arrangements[FIRST_DRAWS:], small) + 1) / (
            PERMUTATIONS + 1
        )
    # The draws can miss every arrangement that is as extreme as the real one.
    return np.asarray(np.maximum(p_values, cells.smallest_p))


def _standardised(values: np.ndarray) -> np.ndarray:
    """Scaled to a mean square of 1, or left at zero."""
    scale = np.sqrt((values**2).sum(axis=0) / max(len(values), 1))
    return np.asarray(values / np.where(scale > TINY, scale, np.inf))


def _centred(cells: Cells, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The singles less their common mean, and the other cells less their surgeon's."""
    between, within = values[: cells.singles], values[cells.singles :]
    _, surgeon, sizes = np.unique(cells.surgeons[cells.singles :], return_inverse=True, return_counts=True)
    own_means = sum_by(surgeon, within) / sizes[:, None]
    between, within = between - between.sum(axis=0) / max(cells.singles, 1), within - own_means[surgeon]
    # What is left of equal values is rounding error, which standardising would blow up.
    least = ROUNDING_SHARE * np.abs(values).max(axis=0)
    return between * (np.abs(between) > least), within * (np.abs(within) > least)


def _welch(cells: Cells) -> Statistic:
    """Welch's t, squared. A plain difference would mistake unequal spreads for unequal means."""
    values, group = _standardised(_centred(cells, cells.means)[0]), cells.groups[0]
    size_a = int((cells.groups == group).sum())
    size_b = len(values) - size_a

    def statistic(labels: np.ndarray, columns: np.ndarray) -> np.ndarray:
        in_a, chosen = (labels == group).astype(float), values[:, columns]
        squared_sum, squares_a = (in_a @ chosen) ** 2, in_a @ chosen**2
        squares_b = (chosen**2).sum(axis=0) - squares_a
        variance = (squares_a - squared_sum / size_a) / (size_a * (size_a - 1))
        variance += (squares_b - squared_sum / size_b) / (size_b * (size_b - 1))
        return np.asarray(squared_sum / np.maximum(variance, TINY))

    return statistic


def _contrast(cells: Cells) -> Statistic:
    """The sum of the differences within surgeons, plus that between any others, each on its own scale."""
    scores = np.vstack([_standardised(part) for part in _centred(cells, cells.means)])
    return lambda labels, columns: np.abs((labels == cells.groups[0]).astype(float) @ scores[:, columns])


def _kruskal_wallis(cells: Cells) -> Statistic:
    """Kruskal-Wallis's H, up to a factor. Cells of one surgeon are ranked after removing their mean."""
    ranks = [
        scipy.stats.rankdata(tie_rounding_error(part), axis=0) if len(part) else part
        for part in _centred(cells, cells.means)
    ]
    scores = np.vstack([_standardised(part) for part in _centred(cells, np.vstack(ranks))])
    groups, sizes = np.unique(cells.groups, return_counts=True)

    def statistic(labels: np.ndarray, columns: np.ndarray) -> np.ndarray:
        sums = ((labels == group).astype(float) @ scores[:, columns] for group in groups)
        return np.asarray(sum(total**2 / size for total, size in zip(sums, sizes, strict=True)))

    return statistic


@functools.lru_cache(maxsize=32)
def _arrangements(blocks: tuple[tuple[int, ...], ...]) -> tuple[np.ndarray, bool]:
    """Rows of labels, and whether they are all that there are."""
    counts = [_count_orders(block) for block in blocks]
    is_exact = math.prod(counts) <= PERMUTATIONS
    if is_exact:
        choices = np.indices(counts).reshape(len(counts), -1)
        parts = [_distinct_orders(block)[choice] for block, choice in zip(blocks, choices, strict=True)]
    else:
        rng = np.random.default_rng(SEED)
        parts = [rng.permuted(np.tile(np.array(b, np.int16), (PERMUTATIONS, 1)), axis=1) for b in blocks]
    return np.hstack(parts), is_exact


def _count_orders(labels: tuple[int, ...]) -> int:
    return math.factorial(len(labels)) // math.prod(map(math.factorial, Counter(labels).values()))


def _distinct_orders(labels: tuple[int, ...]) -> np.ndarray:
    orders = np.full((1, len(labels)), -1, np.int16)
    for label in sorted(set(labels)):
        free = np.nonzero(orders < 0)[1].reshape(len(orders), -1)
        choices = np.array(list(itertools.combinations(range(free.shape[1]), labels.count(label))))
        orders = np.repeat(orders, len(choices), axis=0)
        np.put_along_axis(orders, free[:, choices].reshape(len(orders), -1), label, axis=1)
    return orders
