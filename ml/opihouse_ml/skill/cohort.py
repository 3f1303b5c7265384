"""The labelled cases that a run learns from, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opihouse.errors import OpihouseError
from opihouse_udfs.statistics.hands import other_side

# Holding out two leaves three, which the inner folds can still split.
MIN_SURGEONS = 5
MIN_SURGEONS_PER_CLASS = 2
MIN_CASES = 10
BY_DOMINANCE = {"right": "dominant", "left": "nondominant"}


class Feature(NamedTuple):
    profile: str
    step: str
    metric: str


@dataclass(frozen=True)
class Cohort:
    """One row per case. `labels` holds ratings or, where there are `classes`, positions among them."""

    case_ids: np.ndarray
    surgeons: np.ndarray
    labels: np.ndarray
    classes: list[str]
    values: np.ndarray
    features: list[Feature]
    feature_sets: dict[str, list[str]] = field(default_factory=dict)
    by_dominant_hand: bool = False

    @property
    def metric(self) -> str:
        """The score that leads."""
        return "auc" if self.classes else "spearman"

    @property
    def surgeon_count(self) -> int:
        return len(np.unique(self.surgeons))

    def surgeons_per_class(self) -> list[int]:
        return [len(np.unique(self.surgeons[self.labels == code])) for code in range(len(self.classes))]

    def columns(self, feature_set: str) -> np.ndarray:
        return columns_of(feature_set, self.features, self.feature_sets)


def columns_of(feature_set: str, features: list[Feature], feature_sets: dict[str, list[str]]) -> np.ndarray:
    """Positions among `features` of a set's metrics, in every step."""
    if feature_set == "all":
        return np.arange(len(features))
    wanted = feature_sets.get(feature_set, ())
    return np.flatnonzero([feature.metric in wanted for feature in features])


def feature_names(features: Sequence[Feature], by_dominant_hand: bool) -> list[str]:
    several_steps = len({feature.step for feature in features}) > 1
    names = []
    for _, step, name in features:
        if by_dominant_hand and other_side(name) != name:
            side = name.removeprefix("tool_").partition("_")[0]
            name = name.replace(side, BY_DOMINANCE[side], 1)
        names.append(f"{step}: {name}" if several_steps else name)
    return names


def check_trainable(cohort: Cohort, label: str, scope: str) -> None:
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


def first_few(names: Sequence[str], count: int = 4) -> str:
    return ", ".join(names[:count]) + (f" and {len(names) - count} more" if len(names) > count else "")
