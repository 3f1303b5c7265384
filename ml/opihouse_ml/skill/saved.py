"""The headline model as a JSON file of plain numbers, which runs no code when it is loaded."""

import hashlib
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ValidationError

from opihouse.errors import OpihouseError
from opihouse_ml.skill.cohort import Feature
from opihouse_ml.skill.linear import LinearModel, Scaling
from opihouse_ml.skill.scope import Scope

FILE_NAME = "model.json"
MIN_SURGEONS_TO_CALIBRATE = 4  # in each class


class Weights(BaseModel):
    knee: list[float]
    mean: list[float]
    sd: list[float]
    coefficients: list[list[float]]
    intercepts: list[float]

    @classmethod
    def of(cls, model: LinearModel) -> "Weights":
        arrays = vars(model.scaling) | {"coefficients": model.coefficients, "intercepts": model.intercepts}
        return cls(**{name: array.tolist() for name, array in arrays.items()})

    def linear(self) -> LinearModel:
        scaling = Scaling(np.array(self.knee), np.array(self.mean), np.array(self.sd))
        return LinearModel(scaling, np.array(self.coefficients), np.array(self.intercepts))


class SavedModel(BaseModel):
    scope: Scope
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

    def save(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "SavedModel":
        try:
            return cls.model_validate_json((folder / FILE_NAME).read_bytes())
        except (FileNotFoundError, ValidationError) as error:
            raise OpihouseError(
                f"{folder / FILE_NAME} is missing or damaged. Restore it, or train again."
            ) from error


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
