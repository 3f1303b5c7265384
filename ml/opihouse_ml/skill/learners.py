"""Fits the headline model or one of the paper's on a fold, and tests the headline by permutation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from sklearn import model_selection

from opihouse.jobs import run_jobs
from opihouse.progress import with_progress
from opihouse_ml.experiments import Fit, Outcome
from opihouse_ml.linear import LinearModel
from opihouse_ml.skill import estimators
from opihouse_ml.skill.feature_table import FeatureTable
from opihouse_ml.skill.ridge import fit_ridges
from opihouse_ml.splits import Fold, surgeon_k_fold

LINEAR = "linear"
FOREST = "random_forest"
DURATION_ONLY = "duration_only"
NO_FEATURES = "no_features"

FOLDS = 5
PAPER_FOLD_SEED = 42
DRAWS_PER_PERMUTATION = 20


@dataclass(frozen=True)
class SkillLearner:
    cohort: FeatureTable
    model: str
    columns: np.ndarray
    seed: int
    keep_strongest: int = 0
    duration_columns: int = 0  # So many of the last columns are regressed out of the others.
    tuned_by: Literal["surgeon", "case"] | None = None

    def __call__(self, fold: Fold, number: int) -> Fit:
        """No test case reaches a model before it has been fitted."""
        cohort, (train, test), seed = self.cohort, fold, self.seed + number
        # scikit-learn wants a column even where the model ignores it.
        values = cohort.values[:, self.columns] if len(self.columns) else np.zeros((len(cohort.labels), 1))
        labels, class_count = cohort.labels[train], len(cohort.classes)
        if self.model in (LINEAR, DURATION_ONLY):
            model = fit_headline(cohort, self.columns, train, seed)
            return Fit(test, model.predict(values[test]), {}, model.pack() | {"columns": self.columns})
        tuning_folds = None
        if self.tuned_by == "surgeon":
            tuning_folds = surgeon_k_fold(cohort.surgeons[train], labels, FOLDS, seed).folds
        elif self.tuned_by == "case":
            tuning_folds = case_folds(labels, bool(class_count))
        pipeline, parameters = estimators.fit_pipeline(
            self.model,
            values[train],
            labels,
            class_count,
            seed,
            keep_strongest=self.keep_strongest,
            duration_columns=self.duration_columns,
            tuning_folds=tuning_folds,
        )
        details = {}
        if not self.duration_columns and hasattr(pipeline[-1], "feature_importances_"):
            details = {"gini": pipeline[-1].feature_importances_, "columns": self.columns}
        return Fit(test, estimators.predict(pipeline, values[test], class_count), parameters, details)


def fit_headline(cohort: FeatureTable, columns: np.ndarray, rows: np.ndarray, seed: int) -> LinearModel:
    economy = np.flatnonzero(np.isin(columns, cohort.columns("economy")))
    values = cohort.values[np.ix_(rows, columns)]
    return fit_ridges(values, cohort.labels[rows], cohort.surgeons[rows], len(cohort.classes), economy, seed)


def case_folds(labels: np.ndarray, stratify: bool) -> list[Fold]:
    """The paper's five folds, which ignore surgeons."""
    stratify = stratify and np.unique(labels, return_counts=True)[1].min() >= FOLDS
    kind = model_selection.StratifiedKFold if stratify else model_selection.KFold
    splitter = kind(FOLDS, shuffle=True, random_state=PAPER_FOLD_SEED)
    return [Fold(*fold) for fold in splitter.split(labels, labels)]


def permutation_p_value(cohort: FeatureTable, outcome: Outcome, permutations: int, seed: int) -> float:
    """How often the headline model scores as well as in `outcome` when surgeons exchange their labels.

    Each permutation repeats the whole fit, its inner search included.
    """
    others = [replace(cohort, labels=labels) for labels in other_labellings(cohort, permutations, seed)]
    scores = with_progress(run_jobs(partial(_score_again, outcome, seed), others), len(others), "Permuting")
    # An undefined score counts against the model.
    return float((1 + np.sum(~(np.array(scores) < outcome.scorer.lead() - 1e-12))) / (1 + len(others)))


def other_labellings(cohort: FeatureTable, most: int, seed: int) -> list[np.ndarray]:
    """Exchanges that differ from each other and from the true labels, so a small design gives them all.

    Drawing one twice would let p fall below one in their number. Renaming the classes changes nothing.
    """

    def identity(labels: np.ndarray) -> bytes:
        return (pd.factorize(labels)[0] if cohort.classes else labels).tobytes()

    random, found = np.random.default_rng(seed), {identity(cohort.labels): cohort.labels}
    for _ in range(DRAWS_PER_PERMUTATION * most):
        labels = _exchanged_labels(cohort, random)
        found.setdefault(identity(labels), labels)
        if len(found) > most:
            break
    return list(found.values())[1:]


def _exchanged_labels(cohort: FeatureTable, random: np.random.Generator) -> np.ndarray:
    """Give each surgeon another's labels, shuffled and repeated or cut to fit."""
    labels, names = np.empty_like(cohort.labels), np.unique(cohort.surgeons)
    for surgeon, donor in zip(names, random.permutation(names), strict=True):
        own = cohort.surgeons == surgeon
        labels[own] = np.resize(random.permutation(cohort.labels[cohort.surgeons == donor]), own.sum())
    return labels


def _score_again(outcome: Outcome, seed: int, cohort: FeatureTable) -> float:
    learner = SkillLearner(cohort, LINEAR, cohort.columns(outcome.feature_set), seed)
    fits = [learner(fold, number) for number, fold in enumerate(outcome.validation.folds)]
    return replace(outcome, examples=cohort, fits=fits).scorer.lead()
