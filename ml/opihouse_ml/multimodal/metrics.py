"""Scores of held-out predictions under many resamples of the participants at once, and paired tests."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class Predictions(NamedTuple):
    labels: np.ndarray
    probabilities: np.ndarray
    people: np.ndarray  # each row's participant, as a column of `draws`


def _ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.asarray(
        np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), otherwise)
    )


def mean_defined(values: np.ndarray | list[np.ndarray] | list[float]) -> np.ndarray:
    """The mean over the first axis of the values that are not NaN."""
    return _ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def auc(found: Predictions, draws: np.ndarray) -> np.ndarray:
    """The mean AUC of each class present against the rest. `draws` says how often each person counts."""
    present, people = np.unique(found.people, return_inverse=True)
    draws, by_class = draws[:, present], []
    for code in range(found.probabilities.shape[1]):
        is_in, scores = found.labels == code, found.probabilities[:, code]
        wins = np.zeros((len(present), len(present)))
        for person in range(len(present)):
            others = np.sort(scores[~is_in & (people == person)])
            beaten = (
                np.searchsorted(others, scores[is_in]) + np.searchsorted(others, scores[is_in], "right")
            ) / 2
            wins[:, person] = np.bincount(people[is_in], beaten, len(present))
        inside, outside = (
            draws @ np.bincount(people[rows], minlength=len(present)) for rows in (is_in, ~is_in)
        )
        by_class.append(_ratio((draws @ wins * draws).sum(axis=1), inside * outside))
    return mean_defined(by_class)


def plain_auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(auc(Predictions(labels, probabilities, np.zeros(len(labels), int)), np.ones((1, 1)))[0])


def scores(found: Predictions, draws: np.ndarray) -> dict[tuple[str, int | None], np.ndarray]:
    """By metric and class. Over all classes, precision, recall and F1 are weighted by each one's share."""
    classes = found.probabilities.shape[1]
    by_person = np.zeros((draws.shape[1], classes, classes))
    np.add.at(by_person, (found.people, found.labels, found.probabilities.argmax(axis=1)), 1)
    confusion = np.tensordot(draws, by_person, 1)
    right, actual, predicted = np.einsum("dcc->dc", confusion), confusion.sum(axis=2), confusion.sum(axis=1)
    by_class = {
        "precision": _ratio(right, predicted),
        "recall": _ratio(right, actual),
        "f1": _ratio(2 * right, actual + predicted),
    }
    total = actual.sum(axis=1)
    result: dict[tuple[str, int | None], np.ndarray] = {
        ("auc", None): auc(found, draws),
        ("accuracy", None): _ratio(right.sum(axis=1), total),
        ("balanced_accuracy", None): mean_defined(by_class["recall"].T),
        ("collapsed", None): np.where((actual > 0).sum(axis=1) > 1, (predicted > 0).sum(axis=1) == 1, np.nan),
    }
    for metric, values in by_class.items():
        result["weighted_f1" if metric == "f1" else metric, None] = _ratio(
            np.nansum(values * actual, 1), total
        )
        result |= {(metric, code): values[:, code] for code in range(classes)}
    return result


def paired_t_test(differences: np.ndarray, test_to_train: float = 0.0) -> tuple[float, float, float]:
    """The two-sided p-value and the 95% interval of the mean difference; NaN where they are undefined.

    Repeated splits share participants, so the plain test is too sure. Given the ratio of held-out to
    training participants, this is Nadeau and Bengio's corrected resampled t-test.
    """
    count = len(differences)
    if count < 2 or np.ptp(differences) < 1e-12:
        return np.nan, np.nan, np.nan
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + test_to_train))
    mean, reach = differences.mean(), stats.t.ppf(0.975, count - 1) * error
    return float(2 * stats.t.sf(abs(mean) / error, count - 1)), float(mean - reach), float(mean + reach)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])
