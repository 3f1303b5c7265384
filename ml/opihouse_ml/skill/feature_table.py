"""The labelled cases that a run learns from, as arrays."""

from dataclasses import dataclass

import numpy as np

from opihouse.errors import OpihouseError
from opihouse_ml.case_values import Feature
from opihouse_ml.examples import Examples
from opihouse_ml.phrases import first_few

# Holding out two leaves three, which the inner folds can still split.
MIN_SURGEONS = 5
MIN_SURGEONS_PER_CLASS = 2
MIN_CASES = 10


@dataclass(frozen=True)
class FeatureTable(Examples):
    """One row per case, and one column of `values` per feature."""

    values: np.ndarray
    features: list[Feature]
    names: list[str]  # Of the features, as they are shown.
    feature_sets: dict[str, list[str]]

    def columns(self, feature_set: str) -> np.ndarray:
        """The positions of a set's metrics, in every step."""
        wanted = self.feature_sets.get(feature_set, ())
        return np.flatnonzero([feature.metric in wanted for feature in self.features])


def check_trainable(cohort: Examples, label: str, scope: str) -> None:
    """Refuse a cohort on which no honest score can be had."""
    if cohort.surgeon_count < MIN_SURGEONS:
        raise OpihouseError(
            f"Too few surgeons: {cohort.surgeon_count} have cases with {label!r} in {scope}. "
            f"Scoring on held-out surgeons needs at least {MIN_SURGEONS}."
        )
    if len(cohort.labels) < MIN_CASES:
        raise OpihouseError(
            f"Too few cases: {len(cohort.labels)} have {label!r} in {scope}. "
            f"Training needs at least {MIN_CASES}."
        )
    if len(np.unique(cohort.labels)) == 1:
        only = f"class, {cohort.classes[0]!r}" if cohort.classes else f"value, {cohort.labels[0]:g}"
        raise OpihouseError(
            f"{label!r} has a single {only}, in {scope}. A model needs at least two to tell apart."
        )
    counts = zip(cohort.classes, cohort.surgeons_per_class(), strict=True)
    if rare := [repr(name) for name, count in counts if count < MIN_SURGEONS_PER_CLASS]:
        raise OpihouseError(
            f"Too few surgeons in a class of {label!r}: {first_few(rare)} would vanish from training "
            f"when its one surgeon is held out. Each class needs at least {MIN_SURGEONS_PER_CLASS} surgeons. "
            "Add some, or name the classes to keep with --class."
        )
