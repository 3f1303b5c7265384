"""The ways in which a cohort is split into training and test cases."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from sklearn import model_selection

from opihouse_ml.skill.cohort import Cohort
from opihouse_ml.splits import Fold, deal_surgeons, holding_out, leave_one_surgeon_out, surgeon_k_fold

PAIRS = "leave_two_surgeons_out"
ONE_OUT = "leave_one_surgeon_out"
SURGEON_FOLDS = "surgeon_5_fold"
CASE_SPLITS = "casewise_splits"
CASE_FOLDS = "casewise_5_fold"

FOLDS = 5
TEST_FRACTION = 0.2
# Beyond this many, surgeons are held out in blocks, so that the number of pairs stops growing.
MAX_BLOCKS = 16
PAPER_FOLD_SEED = 42


@dataclass(frozen=True)
class Validation:
    name: str
    folds: list[Fold]
    by_surgeon: bool
    is_repeated: bool = False
    blocks: np.ndarray | None = None  # For pairs: each case's block of surgeons.

    def position(self, index: int) -> dict[str, int]:
        return {"repeat": index, "fold": 0} if self.is_repeated else {"repeat": 0, "fold": index}


def surgeon_pairs(cohort: Cohort, seed: int) -> Validation:
    """Every two surgeons held out together, and each alone, to order that surgeon's own cases."""
    blocks = deal_surgeons(cohort.surgeons, cohort.labels, MAX_BLOCKS, seed)
    pairs = itertools.combinations_with_replacement(np.unique(blocks), 2)
    return Validation(PAIRS, [holding_out(blocks, pair) for pair in pairs], by_surgeon=True, blocks=blocks)


def one_surgeon_out(cohort: Cohort) -> Validation:
    return Validation(ONE_OUT, leave_one_surgeon_out(cohort.surgeons), by_surgeon=True)


def surgeon_folds(cohort: Cohort, seed: int) -> Validation:
    return Validation(
        SURGEON_FOLDS, surgeon_k_fold(cohort.surgeons, cohort.labels, FOLDS, seed), by_surgeon=True
    )


def case_folds(labels: np.ndarray, stratify: bool) -> list[Fold]:
    stratify = stratify and np.unique(labels, return_counts=True)[1].min() >= FOLDS
    kind = model_selection.StratifiedKFold if stratify else model_selection.KFold
    return [
        Fold(*fold) for fold in kind(FOLDS, shuffle=True, random_state=PAPER_FOLD_SEED).split(labels, labels)
    ]


def case_splits(cohort: Cohort, repeats: int, seed: int, without: tuple[str, ...] = ()) -> Validation | None:
    """The paper's 80/20 splits, or None where leaving those surgeons out leaves too little of a class."""
    rows = np.flatnonzero(~np.isin(cohort.surgeons, without))
    labels, class_count = cohort.labels[rows], len(cohort.classes)
    if len(rows) < FOLDS or (class_count and np.bincount(labels, minlength=class_count).min() < 2):
        return None
    kind = model_selection.StratifiedShuffleSplit if class_count else model_selection.ShuffleSplit
    test_size = max(math.ceil(TEST_FRACTION * len(rows)), class_count, 2)
    splits = kind(repeats, test_size=test_size, random_state=seed).split(rows, labels)
    name = f"{CASE_SPLITS} without {' and '.join(without)}" if without else CASE_SPLITS
    folds = [Fold(rows[train], rows[test]) for train, test in splits]
    return Validation(name, folds, by_surgeon=False, is_repeated=True)


def busiest_surgeons(cohort: Cohort) -> list[tuple[str, ...]]:
    """Whom the sensitivity analysis leaves out: the busiest surgeon of each class, then all of those."""
    groups = [cohort.labels == code for code in range(len(cohort.classes))] or [
        np.full(len(cohort.labels), True)
    ]
    busiest = []
    for group in groups:
        names, counts = np.unique(cohort.surgeons[group], return_counts=True)
        busiest.append(str(names[counts.argmax()]))
    together = tuple(dict.fromkeys(busiest))
    return list(dict.fromkeys([*((surgeon,) for surgeon in together), together]))
