"""The fast baseline: logistic regression on features of each window."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from opihouse_ml.linear import LinearModel, Scaling

# Inverse penalties, strongest first.
PENALTIES_C = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
MAX_Z = 5.0


def fit_logistic(
    values: np.ndarray, labels: np.ndarray, classes: int, penalties_c: tuple[float, ...] = PENALTIES_C
) -> list[LinearModel]:
    """One model for each penalty. Imputation and z-scores come from these rows alone."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a feature that is all NaN
        mean, sd = np.nan_to_num(np.nanmean(values, axis=0)), np.nanstd(values, axis=0)
    scaling = Scaling(mean, np.where(sd > 1e-6 * np.abs(mean), sd, np.inf), max_z=MAX_Z)
    seen, z_scores = np.unique(labels), scaling.apply(values)
    outputs = seen[1:] if len(seen) == 2 else seen
    regression = LogisticRegression(class_weight="balanced", warm_start=True, tol=1e-3)
    models = []
    for penalty_c in penalties_c:
        # A class that training lacks is never predicted.
        coefficients, intercepts = (
            np.zeros((len(sd), classes)),
            np.where(np.isin(range(classes), seen), 0.0, -1e3),
        )
        if len(seen) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                regression.set_params(C=penalty_c).fit(z_scores, labels)
            coefficients[:, outputs], intercepts[outputs] = regression.coef_.T, regression.intercept_
        models.append(LinearModel(scaling, coefficients, intercepts))
    return models
