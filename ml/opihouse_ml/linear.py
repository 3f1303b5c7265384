"""Standardising, and the linear model that every family's baseline is saved and applied as."""

from typing import NamedTuple

import numpy as np
from scipy import special

from opihouse_ml.experiments import Arrays


class Scaling(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray  # Zero or infinite for a feature that did not vary, which is then silenced.
    knee: np.ndarray | float = 0.0  # Above it a feature is on a log scale. Zero keeps it linear.
    max_z: float = np.inf

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((compress(values, self.knee) - self.mean) / np.where(self.sd > 0, self.sd, np.inf))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Z-scores with a missing value at the mean, capped so that one wild value cannot decide a case."""
        z = self.z_scores(values)
        return np.where(np.isnan(z), 0, z.clip(-self.max_z, self.max_z))


def compress(values: np.ndarray, knee: np.ndarray | float) -> np.ndarray:
    if not np.any(knee):
        return values
    # Above its knee arcsinh is a logarithm, but it is also defined at zero.
    return np.where(knee > 0, np.arcsinh(values / np.where(knee > 0, knee, 1)), values)


class LinearModel(NamedTuple):
    """Has one output for a rating, or one per class: its log probability, but for a constant."""

    scaling: Scaling
    coefficients: np.ndarray  # (features, outputs)
    intercepts: np.ndarray

    def predict(self, values: np.ndarray) -> np.ndarray:
        outputs = self.scaling.apply(values) @ self.coefficients + self.intercepts
        return np.asarray(special.softmax(outputs, axis=1) if outputs.shape[1] > 1 else outputs)

    def pack(self) -> Arrays:
        mean, sd, knee, _ = self.scaling
        weights = {"coefficients": self.coefficients, "intercepts": self.intercepts}
        return {"knee": knee, "mean": mean, "sd": sd} | weights

    @classmethod
    def unpack(cls, saved: Arrays, max_z: float) -> "LinearModel":
        mean, sd, *weights = (np.array(saved[name]) for name in ("mean", "sd", "coefficients", "intercepts"))
        return cls(Scaling(mean, sd, np.array(saved.get("knee", 0.0)), max_z), *weights)
