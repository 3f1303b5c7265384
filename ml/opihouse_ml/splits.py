"""Ways to hold out whole surgeons. Each takes one surgeon id per row and returns row numbers."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from opihouse.model_runs import Row


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def holding_out(surgeons: np.ndarray, held_out: Iterable[str | int]) -> Fold:
    is_test = np.isin(surgeons, list(held_out))
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def leave_one_surgeon_out(surgeons: np.ndarray) -> list[Fold]:
    return [holding_out(surgeons, [surgeon]) for surgeon in np.unique(surgeons)]


def leave_two_surgeons_out(surgeons: np.ndarray) -> list[Fold]:
    return [holding_out(surgeons, pair) for pair in itertools.combinations(np.unique(surgeons), 2)]


def deal_surgeons(surgeons: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold (of fewer, if there are fewer surgeons), spreading the surgeons' labels evenly.

    `labels` are numbers: class codes or ratings.
    """
    order = by_mean_label(surgeons, labels, np.random.default_rng(seed))
    places = np.argsort(order)
    return places[np.searchsorted(order, surgeons, sorter=places)] % folds


def surgeon_k_fold(surgeons: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> list[Fold]:
    fold_of_row = deal_surgeons(surgeons, labels, folds, seed)
    return [holding_out(fold_of_row, [fold]) for fold in range(fold_of_row.max() + 1)]


def surgeon_holdouts(
    surgeons: np.ndarray, labels: np.ndarray, test_fraction: float, repeats: int, seed: int
) -> list[Fold]:
    """Repeated splits that hold out a share of the surgeons, one from each band of mean label."""
    random = np.random.default_rng(seed)
    splits = []
    for _ in range(repeats):
        order = by_mean_label(surgeons, labels, random)
        held_out = int(np.clip(round(test_fraction * len(order)), 1, len(order) - 1))
        splits.append(
            holding_out(surgeons, [random.choice(band) for band in np.array_split(order, held_out)])
        )
    return splits


def by_mean_label(surgeons: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The surgeons in order of their mean label, with ties in random order."""
    names, codes = np.unique(surgeons, return_inverse=True)
    means = np.bincount(codes, weights=labels) / np.bincount(codes)
    return names[np.lexsort((random.random(len(names)), means))]


def fold_rows(validation: str, repeat: int, number: int, fold: Fold, surgeons: np.ndarray) -> list[Row]:
    """A fold's rows of the `folds` table, given one surgeon id per case."""
    return [
        {"validation": validation, "repeat": repeat, "fold": number}
        | {"surgeon_id": str(surgeon), "role": role, "case_count": int(count)}
        for role, rows in (("train", fold.train), ("test", fold.test))
        for surgeon, count in zip(*np.unique(surgeons[rows], return_counts=True), strict=True)
    ]
