"""Ways to hold out whole surgeons. Each takes one surgeon id per row and gives row numbers."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

PAIRS = "leave_two_surgeons_out"
ONE_OUT = "leave_one_surgeon_out"
# Beyond this many, surgeons are held out in blocks, so that the number of pairs stops growing.
MAX_BLOCKS = 16


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray

    def among(self, rows: np.ndarray) -> "Fold":
        """The same fold, numbered within a data set that holds only these rows."""
        return Fold(*(np.flatnonzero(np.isin(rows, side)) for side in self))


class Validation(NamedTuple):
    name: str
    folds: list[Fold]
    by_surgeon: bool = True
    is_repeated: bool = False  # Its folds are repeats, which may hold out a row more than once.
    blocks: np.ndarray | None = None  # For pairs: each row's block of surgeons.

    def position(self, number: int) -> dict[str, int]:
        return {"repeat": number, "fold": 0} if self.is_repeated else {"repeat": 0, "fold": number}


def holding_out(surgeons: np.ndarray, held_out: Iterable[str | int]) -> Fold:
    is_test = np.isin(surgeons, list(held_out))
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def one_surgeon_out(surgeons: np.ndarray) -> Validation:
    return Validation(ONE_OUT, [holding_out(surgeons, [surgeon]) for surgeon in np.unique(surgeons)])


def surgeon_pairs(surgeons: np.ndarray, labels: np.ndarray, seed: int) -> Validation:
    """Every two surgeons held out together, and each alone, to order that surgeon's own cases."""
    blocks = deal_surgeons(surgeons, labels, MAX_BLOCKS, seed)
    pairs = itertools.combinations_with_replacement(np.unique(blocks), 2)
    return Validation(PAIRS, [holding_out(blocks, pair) for pair in pairs], blocks=blocks)


def surgeon_k_fold(surgeons: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> Validation:
    fold_of_row = deal_surgeons(surgeons, labels, folds, seed)
    return Validation(f"surgeon_{folds}_fold", one_surgeon_out(fold_of_row).folds)


def surgeon_holdouts(
    surgeons: np.ndarray, labels: np.ndarray, test_fraction: float, repeats: int, seed: int
) -> Validation:
    """Repeated splits that hold out a share of the surgeons, one from each band of mean label."""
    random, folds = np.random.default_rng(seed), []
    for _ in range(repeats):
        order = _by_mean_label(surgeons, labels, random)
        bands = np.array_split(order, int(np.clip(round(test_fraction * len(order)), 1, len(order) - 1)))
        folds.append(holding_out(surgeons, [random.choice(band) for band in bands]))
    return Validation("repeated_surgeon_holdout", folds, is_repeated=True)


def deal_surgeons(surgeons: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold (of fewer, if there are fewer surgeons), spreading the surgeons' labels evenly.

    `labels` are numbers: class codes or ratings.
    """
    order = _by_mean_label(surgeons, labels, np.random.default_rng(seed))
    places = np.argsort(order)
    return places[np.searchsorted(order, surgeons, sorter=places)] % folds


def _by_mean_label(surgeons: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The surgeons in order of their mean label, with ties in random order."""
    names, codes = np.unique(surgeons, return_inverse=True)
    means = np.bincount(codes, weights=labels) / np.bincount(codes)
    return names[np.lexsort((random.random(len(names)), means))]
