"""Which models are scored, on which features, under which validations."""

import math
from typing import Any

import numpy as np
from sklearn import model_selection

from opihouse_ml.experiments import Experiment
from opihouse_ml.skill.feature_table import FeatureTable
from opihouse_ml.skill.learners import (
    DURATION_ONLY,
    FOLDS,
    FOREST,
    LINEAR,
    NO_FEATURES,
    SkillLearner,
    case_folds,
)
from opihouse_ml.splits import Fold, Validation, one_surgeon_out, surgeon_k_fold, surgeon_pairs

CASE_SPLITS = "casewise_splits"
TEST_FRACTION = 0.2
SENSITIVITY_REPEATS = 10
# With more surgeons than this, the quick run scores the forest on five folds rather than one per surgeon.
MAX_QUICK_FORESTS = 30


def feature_sets_used(linear_set: str, forest_set: str, *, full: bool) -> list[str]:
    """Between them, these hold every feature that an experiment of `plan` reads."""
    return [linear_set, forest_set, "duration", *(("paper3", "peak_density") if full else ())]


def plan(
    cohort: FeatureTable, linear_set: str, forest_set: str, *, full: bool, repeats: int, seed: int
) -> list[Experiment]:
    """The headline first, then the same model with one surgeon out, then the rest."""
    pairs, one_out = surgeon_pairs(cohort.surgeons, cohort.labels, seed), one_surgeon_out(cohort.surgeons)
    by_surgeon = surgeon_k_fold(cohort.surgeons, cohort.labels, FOLDS, seed)
    by_case = Validation("casewise_5_fold", case_folds(cohort.labels, bool(cohort.classes)), by_surgeon=False)
    splits = case_splits(cohort, repeats, seed)
    # Keyed by name, since a feature set that the user chose may be one of the paper's.
    planned: dict[tuple[str, str, str], Experiment] = {}

    def add(model: str, feature_set: str, *validations: Validation | None, **settings: Any) -> None:
        columns = settings.pop("columns", cohort.columns(feature_set))
        if len(columns) or model == NO_FEATURES:
            learner = SkillLearner(cohort, model.removeprefix("tuned_"), columns, seed, **settings)
            for each in filter(None, validations):
                planned[model, feature_set, each.name] = Experiment(model, feature_set, each, learner)

    for model, feature_set in ((LINEAR, linear_set), (DURATION_ONLY, "duration"), (NO_FEATURES, "none")):
        add(model, feature_set, pairs, one_out, splits)
    if not full:
        add(FOREST, forest_set, one_out if cohort.surgeon_count <= MAX_QUICK_FORESTS else by_surgeon, splits)
        return list(planned.values())

    simple, papers = (
        "logistic_regression" if cohort.classes else "ridge",
        (one_out, by_surgeon, splits, by_case),
    )
    forest_columns, durations = cohort.columns(forest_set), cohort.columns("duration")
    add(LINEAR, linear_set, by_surgeon, by_case)
    add(FOREST, forest_set, pairs, *papers)
    add(f"tuned_{FOREST}", forest_set, by_surgeon, tuned_by="surgeon")
    add(f"tuned_{FOREST}", forest_set, by_case, tuned_by="case")
    for model in (simple, "svm", "neural_network", "gradient_boosting"):
        add(model, forest_set, *papers)
    for model in (FOREST, simple):
        add(model, "paper3", *papers)
        add(
            model, f"{forest_set}_top3_in_fold", one_out, by_surgeon, columns=forest_columns, keep_strongest=3
        )
    for feature_set in ("peak_density", "peak_density_and_duration"):
        add(simple, feature_set, pairs, *papers)
    for model, name, each in ((simple, "peak_density", [one_out]), (FOREST, forest_set, [one_out, splits])):
        if len(durations) and len(others := np.setdiff1d(cohort.columns(name), durations)):
            columns = np.concatenate([others, durations])
            add(model, f"{name}_beyond_duration", *each, columns=columns, duration_columns=len(durations))
    without_jerk = np.setdiff1d(forest_columns, cohort.columns("jerk"))
    add(FOREST, f"{forest_set}_without_jerk", one_out, splits, columns=without_jerk)
    for without in busiest_surgeons(cohort):
        add(FOREST, forest_set, case_splits(cohort, min(repeats, SENSITIVITY_REPEATS), seed, without))
    return list(planned.values())


def case_splits(
    cohort: FeatureTable, repeats: int, seed: int, without: tuple[str, ...] = ()
) -> Validation | None:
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


def busiest_surgeons(cohort: FeatureTable) -> list[tuple[str, ...]]:
    """Whom the sensitivity analysis leaves out: the busiest surgeon of each class, then all of those."""
    by_class = [cohort.surgeons[cohort.labels == code] for code in range(len(cohort.classes))]
    counted = [np.unique(surgeons, return_counts=True) for surgeons in by_class or [cohort.surgeons]]
    together = tuple(dict.fromkeys(str(names[counts.argmax()]) for names, counts in counted))
    return [*((surgeon,) for surgeon in together), together]
