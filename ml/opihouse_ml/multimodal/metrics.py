"""Scores of held-out predictions, and paired tests."""

import numpy as np
from scipy import stats


def _ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.asarray(
        np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), otherwise)
    )


def mean_defined(values: np.ndarray | list[np.ndarray] | list[float]) -> np.ndarray:
    """The mean over the first axis of the values that are not NaN."""
    return _ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean AUC of each class present against the rest."""
    by_class = []
    for code, predicted in enumerate(probabilities.T):
        inside, outside = predicted[labels == code], np.sort(predicted[labels != code])
        beaten = (np.searchsorted(outside, inside) + np.searchsorted(outside, inside, "right")) / 2
        by_class.append(beaten.mean() / len(outside) if len(inside) and len(outside) else np.nan)
    return float(mean_defined(by_class))


def scores(labels: np.ndarray, probabilities: np.ndarray) -> dict[tuple[str, int | None], float]:
    """By metric and class. Over all classes, precision, recall and F1 are weighted by each one's share."""
    classes = probabilities.shape[1]
    confusion = np.zeros((classes, classes))
    np.add.at(confusion, (labels, probabilities.argmax(axis=1)), 1)
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    by_class = {
        "precision": _ratio(right, predicted),
        "recall": _ratio(right, actual),
        "f1": _ratio(2 * right, actual + predicted),
    }
    result: dict[tuple[str, int | None], float] = {
        ("auc", None): auc(labels, probabilities),
        ("accuracy", None): right.sum() / len(labels),
        ("balanced_accuracy", None): float(mean_defined(by_class["recall"])),
        ("collapsed", None): float(np.count_nonzero(predicted) == 1) if np.ptp(labels) else np.nan,
    }
    for metric, values in by_class.items():
        result["weighted_f1" if metric == "f1" else metric, None] = np.nansum(values * actual) / len(labels)
        result |= {(metric, code): values[code] for code in range(classes)}
    return result


def paired_t_test(differences: np.ndarray, test_to_train: float = 0.0) -> float:
    """The two-sided p-value of the mean difference; NaN where it is undefined.

    Repeated splits share participants, so the plain test is too sure. Given the ratio of held-out to
    training participants, this is Nadeau and Bengio's corrected resampled t-test.
    """
    count = len(differences)
    if count < 2 or np.ptp(differences) < 1e-12:
        return np.nan
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + test_to_train))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])
