"""The fast baseline: logistic regression on features of each window."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

# Inverse penalties, strongest first.
PENALTIES_C = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
# One glitch in a feature must not decide a prediction.
LARGEST_Z = 5.0


class Linear(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray
    coefficients: np.ndarray  # (features, classes)
    intercepts: np.ndarray

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(np.nan_to_num((values - self.mean) / self.sd), -LARGEST_Z, LARGEST_Z))

    def predict(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(
            special.softmax(self.z_scores(values) @ self.coefficients + self.intercepts, axis=1)
        )

    def relevance(self, values: np.ndarray) -> np.ndarray:
        """Each feature's mean size of input times gradient, as for the network."""
        return np.asarray(np.abs(self.z_scores(values)).mean(axis=0) * np.ptp(self.coefficients, axis=1))


def fit_linear(
    values: np.ndarray, labels: np.ndarray, classes: int, penalties_c: tuple[float, ...] = PENALTIES_C
) -> list[Linear]:
    """One model for each penalty. Imputation and z-scores come from these rows alone."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a feature that is all NaN
        mean, sd = np.nan_to_num(np.nanmean(values, axis=0)), np.nanstd(values, axis=0)
    seen = np.unique(labels)
    # A class that training lacks is never predicted.
    intercepts = np.where(np.isin(np.arange(classes), seen), 0.0, -1e3)
    blank = Linear(
        mean, np.where(sd > 1e-6 * np.abs(mean), sd, np.inf), np.zeros((len(sd), classes)), intercepts
    )
    if len(seen) < 2:
        return [blank] * len(penalties_c)
    z_scores, outputs = blank.z_scores(values), seen[1:] if len(seen) == 2 else seen
    regression = LogisticRegression(class_weight="balanced", warm_start=True, tol=1e-3)
    models = []
    for penalty_c in penalties_c:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(C=penalty_c).fit(z_scores, labels)
        model = blank._replace(coefficients=blank.coefficients.copy(), intercepts=intercepts.copy())
        model.coefficients[:, outputs], model.intercepts[outputs] = regression.coef_.T, regression.intercept_
        models.append(model)
    return models
