"""Fits every fold of every trial, each as an independent job."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from opihouse.jobs import run_jobs
from opihouse.progress import with_progress
from opihouse_ml.skill import estimators, validation
from opihouse_ml.skill.cohort import Cohort
from opihouse_ml.skill.linear import LinearModel, fit_linear
from opihouse_ml.skill.metrics import Scorer
from opihouse_ml.skill.protocol import DURATION_ONLY, FOREST, LINEAR, Trial
from opihouse_ml.splits import Fold, surgeon_k_fold

DRAWS_PER_PERMUTATION = 20


@dataclass(frozen=True)
class Fit:
    """What one fold leaves behind."""

    predictions: np.ndarray
    linear: LinearModel | None = None
    gini: np.ndarray | None = None
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    fits: list[Fit]

    def by_fold(self) -> Iterator[tuple[Fold, Fit]]:
        return zip(self.trial.validation.folds, self.fits, strict=True)

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The row number and prediction of every test case of every fold."""
        rows = np.concatenate([fold.test for fold in self.trial.validation.folds])
        return rows, np.concatenate([fit.predictions for fit in self.fits])

    def rating_error(self, cohort: Cohort) -> float:
        """The root mean square error, each fold counting once."""
        errors = [fit.predictions[:, 0] - cohort.labels[fold.test] for fold, fit in self.by_fold()]
        return float(np.sqrt(np.mean([np.square(each).mean() for each in errors])))

    def scorer(self, cohort: Cohort) -> Scorer:
        blocks = self.trial.validation.blocks
        if blocks is None:
            rows, predictions = self.pooled()
            return Scorer.pooled(cohort.labels[rows], cohort.surgeons[rows], predictions)
        beside = np.empty((len(blocks), blocks.max() + 1, self.fits[0].predictions.shape[1]))
        for fold, fit in self.by_fold():
            own = blocks[fold.test]
            beside[fold.test, own.min() + own.max() - own] = fit.predictions
        return Scorer(cohort.labels, cohort.surgeons, beside, blocks)


def fit_fold(job: tuple[Cohort, Trial, int]) -> Fit:
    """Fit the trial's only fold. No test case reaches a model before it has been fitted."""
    cohort, trial, seed = job
    ((train, test),) = trial.validation.folds
    # scikit-learn wants a column even where the model ignores it.
    values = cohort.values[:, trial.columns] if len(trial.columns) else np.zeros((len(cohort.labels), 1))
    labels, surgeons, class_count = cohort.labels[train], cohort.surgeons[train], len(cohort.classes)
    if trial.model in (LINEAR, DURATION_ONLY):
        model = fit_headline(cohort, trial.columns, train, seed)
        return Fit(model.predict(values[test]), linear=model)
    tuning_folds = None
    if trial.is_tuned and trial.validation.by_surgeon:
        tuning_folds = surgeon_k_fold(surgeons, labels, validation.FOLDS, seed)
    elif trial.is_tuned:
        tuning_folds = validation.case_folds(labels, bool(class_count))
    pipeline, parameters = estimators.fit_pipeline(
        trial.model,
        values[train],
        labels,
        class_count,
        seed,
        keep_strongest=trial.keep_strongest,
        duration_columns=trial.duration_columns,
        tuning_folds=tuning_folds,
    )
    gini = getattr(pipeline[-1], "feature_importances_", None) if trial.model == FOREST else None
    return Fit(estimators.predict(pipeline, values[test], class_count), gini=gini, parameters=parameters)


def fit_headline(cohort: Cohort, columns: np.ndarray, rows: np.ndarray, seed: int) -> LinearModel:
    economy = np.flatnonzero(np.isin(columns, cohort.columns("economy")))
    values = cohort.values[np.ix_(rows, columns)]
    return fit_linear(values, cohort.labels[rows], cohort.surgeons[rows], len(cohort.classes), economy, seed)


def fold_jobs(cohort: Cohort, trial: Trial, seed: int) -> Iterator[tuple[Cohort, Trial, int]]:
    for number, fold in enumerate(trial.validation.folds):
        yield cohort, replace(trial, validation=replace(trial.validation, folds=[fold])), seed + number


def fit_trials(cohort: Cohort, trials: list[Trial], seed: int) -> list[Outcome]:
    jobs = [job for trial in trials for job in fold_jobs(cohort, trial, seed)]
    fits = iter(with_progress(run_jobs(fit_fold, jobs), len(jobs), "Fitting"))
    return [Outcome(trial, [next(fits) for _ in trial.validation.folds]) for trial in trials]


def permutation_p_value(cohort: Cohort, outcome: Outcome, permutations: int, seed: int) -> float:
    """How often the whole procedure scores as well when surgeons exchange their labels."""
    jobs = [
        (replace(cohort, labels=labels), outcome.trial, seed)
        for labels in other_labellings(cohort, permutations, seed)
    ]
    scores = np.array(with_progress(run_jobs(score_trial, jobs), len(jobs), "Permuting"))
    # An undefined score counts against the model.
    return float((1 + np.sum(~(scores < outcome.scorer(cohort).lead() - 1e-12))) / (1 + len(jobs)))


def other_labellings(cohort: Cohort, most: int, seed: int) -> list[np.ndarray]:
    """Exchanges that differ from each other and from the true labels, so a small design gives them all.

    Drawing one twice would let p fall below one in their number. Renaming the classes changes nothing.
    """

    def identity(labels: np.ndarray) -> bytes:
        return (pd.factorize(labels)[0] if cohort.classes else labels).tobytes()

    random, found = np.random.default_rng(seed), {identity(cohort.labels): cohort.labels}
    for _ in range(DRAWS_PER_PERMUTATION * most):
        labels = exchanged_labels(cohort, random)
        found.setdefault(identity(labels), labels)
        if len(found) > most:
            break
    return list(found.values())[1:]


def exchanged_labels(cohort: Cohort, random: np.random.Generator) -> np.ndarray:
    """Give each surgeon another's labels, shuffled and repeated or cut to fit."""
    labels, names = np.empty_like(cohort.labels), np.unique(cohort.surgeons)
    for surgeon, donor in zip(names, random.permutation(names), strict=True):
        own = cohort.surgeons == surgeon
        labels[own] = np.resize(random.permutation(cohort.labels[cohort.surgeons == donor]), own.sum())
    return labels


def score_trial(job: tuple[Cohort, Trial, int]) -> float:
    cohort, trial, _ = job
    return Outcome(trial, [fit_fold(fold_job) for fold_job in fold_jobs(*job)]).scorer(cohort).lead()
