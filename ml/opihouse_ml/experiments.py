"""Fits learners fold by fold, each fold as an independent job, and gathers their held-out predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from opihouse.jobs import run_jobs
from opihouse.model_runs import Row
from opihouse.progress import with_progress
from opihouse_ml.examples import Examples
from opihouse_ml.held_out_scores import Scorer
from opihouse_ml.splits import Fold, Validation

Arrays = dict[str, Any]


class Fit(NamedTuple):
    """What one fold leaves behind."""

    rows: np.ndarray  # The held-out examples that it could predict.
    predictions: np.ndarray  # For each of them, the classes' probabilities or one rating.
    parameters: Row  # What tuning chose.
    details: Arrays  # What only its family reads, such as weights.


# Given a fold and its number, fits on the training rows alone, and predicts the others.
Learner = Callable[[Fold, int], Fit]


class Experiment(NamedTuple):
    """One model on one set of features under one validation."""

    model: str
    feature_set: str
    validation: Validation
    learner: Learner


@dataclass(frozen=True)
class Outcome:
    """An experiment's held-out predictions."""

    model: str
    feature_set: str
    validation: Validation
    examples: Examples
    fits: list[Fit] = field(repr=False)

    @property
    def key(self) -> Row:
        """The columns that name it in a run's tables."""
        named = {"model": self.model, "feature_set": self.feature_set}
        return named | {"validation": self.validation.name, "level": self.examples.level}

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The row number and prediction of every held-out example of every fold."""
        return np.hstack([fit.rows for fit in self.fits]), np.vstack([fit.predictions for fit in self.fits])

    @cached_property
    def scorer(self) -> Scorer:
        labels, surgeons, blocks = self.examples.labels, self.examples.surgeons, self.validation.blocks
        if blocks is None:
            rows, predictions = self.pooled()
            return Scorer.pooled(labels[rows], surgeons[rows], predictions)
        beside = np.empty((len(blocks), blocks.max() + 1, self.fits[0].predictions.shape[1]))
        for fit in self.fits:
            own = blocks[fit.rows]
            beside[fit.rows, own.min() + own.max() - own] = fit.predictions
        return Scorer(labels, surgeons, beside, blocks)


def cross_validate(
    examples: Examples, experiments: Sequence[Experiment], title: str = "Fitting", *, in_turn: bool = False
) -> list[Outcome]:
    """`in_turn` is for learners that each fill this machine's cores."""
    jobs = [
        (each.learner, fold, number)
        for each in experiments
        for number, fold in enumerate(each.validation.folds)
    ]
    fits = iter(with_progress(run_jobs(_fit, jobs, in_turn=in_turn), len(jobs), title, "fit"))
    return [
        Outcome(model, feature_set, validation, examples, [next(fits) for _ in validation.folds])
        for model, feature_set, validation, _ in experiments
    ]


def _fit(job: tuple[Learner, Fold, int]) -> Fit:
    learner, fold, number = job
    return learner(fold, number)
