"""All that a skill run keeps of its headline model, to score new cases."""

import hashlib

import numpy as np
from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from opihouse_ml.case_values import Feature
from opihouse_ml.linear import LinearModel
from opihouse_ml.skill.ridge import MAX_Z
from opihouse_ml.skill.training_scope import TrainingScope


class Weights(BaseModel):
    """A packed `LinearModel`."""

    knee: list[float]
    mean: list[float]
    sd: list[float]
    coefficients: list[list[float]]
    intercepts: list[float]

    def linear(self) -> LinearModel:
        return LinearModel.unpack(dict(self), MAX_Z)


class SavedModel(BaseModel):
    scope: TrainingScope
    profile_settings: str
    features: list[Feature]
    by_dominant_hand: bool
    classes: list[str]
    is_calibrated: bool
    weights: Weights
    without_surgeon: dict[str, Weights]
    surgeon_of_case: dict[str, str]
    surgeon_of_fingerprint: dict[str, str]
    lowest_z: list[float]
    highest_z: list[float]
    held_out_error: float  # For a rating: the root mean square, each surgeon counting once.
    like_rate_hz: float | None = None  # Of the training cases, if a feature depends on it.
    scores_known_surgeons: bool = True  # False if the models in `without_surgeon` contradict the headline.


def fingerprint(values: np.ndarray) -> str:
    """Recognises a training case that comes back under another id."""
    return hashlib.sha256(",".join(f"{value:.9g}" for value in values).encode()).hexdigest()[:16]


def profile_settings(warehouse: DuckDBPyConnection, profile: str) -> str:
    """A profile's definition, since a study can change what a name means."""
    found = warehouse.execute("from dim_profiles where profile = ?", [profile])
    names = [name for name, *_ in found.description]
    return ", ".join(
        f"{name} {value}" for row in found.fetchall() for name, value in zip(names, row, strict=True)
    )
