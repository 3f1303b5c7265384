"""Which models are scored, on which features, under which validations."""

from dataclasses import dataclass, replace

import numpy as np

from opihouse_ml.skill import validation
from opihouse_ml.skill.cohort import Cohort
from opihouse_ml.skill.validation import Validation

LINEAR = "linear"
FOREST = "random_forest"
DURATION_ONLY = "duration_only"
NO_FEATURES = "no_features"

SENSITIVITY_REPEATS = 10
# With more surgeons than this, the quick run scores the forest on five folds rather than one per surgeon.
MAX_QUICK_FORESTS = 30


@dataclass(frozen=True)
class Trial:
    """One model on one set of features under one validation."""

    model: str
    feature_set: str
    columns: np.ndarray
    validation: Validation
    keep_strongest: int = 0
    duration_columns: int = 0  # So many of the last columns are regressed out of the others.
    is_tuned: bool = False

    @property
    def key(self) -> dict[str, str]:
        model = f"tuned_{self.model}" if self.is_tuned else self.model
        return {"model": model, "feature_set": self.feature_set, "validation": self.validation.name}


def feature_sets_used(linear_set: str, forest_set: str, *, full: bool) -> list[str]:
    """Between them, these hold every feature that a trial of `plan` reads."""
    return [linear_set, forest_set, "duration", *(("paper3", "peak_density") if full else ())]


def plan(
    cohort: Cohort, linear_set: str, forest_set: str, *, full: bool, repeats: int, seed: int
) -> list[Trial]:
    """The headline first, then the same model with one surgeon out, then the rest."""
    pairs, one_out = validation.surgeon_pairs(cohort, seed), validation.one_surgeon_out(cohort)
    surgeon_folds, splits = (
        validation.surgeon_folds(cohort, seed),
        validation.case_splits(cohort, repeats, seed),
    )
    case_folds = Validation(
        validation.CASE_FOLDS, validation.case_folds(cohort.labels, bool(cohort.classes)), False
    )

    def trials(model: str, feature_set: str, *validations: Validation | None) -> list[Trial]:
        columns = cohort.columns(feature_set)
        if not len(columns) and model != NO_FEATURES:
            return []
        return [Trial(model, feature_set, columns, each) for each in validations if each]

    core = [
        *trials(LINEAR, linear_set, pairs, one_out, splits),
        *trials(DURATION_ONLY, "duration", pairs, one_out, splits),
        *trials(NO_FEATURES, "none", pairs, one_out, splits),
    ]
    if not full:
        held_out = one_out if cohort.surgeon_count <= MAX_QUICK_FORESTS else surgeon_folds
        return core + trials(FOREST, forest_set, held_out, splits)

    simple = "logistic_regression" if cohort.classes else "ridge"
    papers = (one_out, surgeon_folds, splits, case_folds)
    rest = trials(LINEAR, linear_set, surgeon_folds, case_folds) + trials(FOREST, forest_set, pairs, *papers)
    rest += [replace(trial, is_tuned=True) for trial in trials(FOREST, forest_set, surgeon_folds, case_folds)]
    for model in (simple, "svm", "neural_network", "gradient_boosting"):
        rest += trials(model, forest_set, *papers)
    for model in (FOREST, simple):
        rest += trials(model, "paper3", *papers)
        for trial in trials(model, forest_set, one_out, surgeon_folds):
            rest.append(replace(trial, feature_set=f"{forest_set}_top3_in_fold", keep_strongest=3))
    for feature_set in ("peak_density", "peak_density_and_duration"):
        rest += trials(simple, feature_set, pairs, *papers)

    durations = cohort.columns("duration")
    for trial in trials(simple, "peak_density", one_out) + trials(FOREST, forest_set, one_out, splits):
        if len(durations) and len(others := np.setdiff1d(trial.columns, durations)):
            name, columns = f"{trial.feature_set}_beyond_duration", np.concatenate([others, durations])
            rest.append(replace(trial, feature_set=name, columns=columns, duration_columns=len(durations)))
    for trial in trials(FOREST, forest_set, one_out, splits):
        if len(others := np.setdiff1d(trial.columns, cohort.columns("jerk"))):
            rest.append(replace(trial, feature_set=f"{forest_set}_without_jerk", columns=others))
    for without in validation.busiest_surgeons(cohort):
        fewer = validation.case_splits(cohort, min(repeats, SENSITIVITY_REPEATS), seed, without)
        rest += trials(FOREST, forest_set, fewer)
    # A feature set that the user chose may be one of the paper's.
    return list({tuple(trial.key.values()): trial for trial in core + rest}.values())
