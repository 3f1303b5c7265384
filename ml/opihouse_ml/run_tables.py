"""Turns held-out predictions into the rows of a run's tables."""

import json
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from opihouse.model_runs import Row
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Outcome
from opihouse_ml.splits import Validation

MAX_CURVE_POINTS = 200

Tables = dict[str, list[Row]]
# By metric and class name, which is None for a score over all classes.
Scores = dict[tuple[str, str | None], float]


def fold_rows(validation: Validation, examples: Examples) -> Iterator[Row]:
    for number, fold in enumerate(validation.folds):
        place = {"validation": validation.name} | validation.position(number)
        for role, rows in fold._asdict().items():
            cases = rows[np.unique(examples.case_ids[rows], return_index=True)[1]]
            for surgeon, count in zip(*np.unique(examples.surgeons[cases], return_counts=True), strict=True):
                yield place | {"surgeon_id": str(surgeon), "role": role, "case_count": int(count)}


def fold_score_rows(outcome: Outcome, by_fold: list[Scores]) -> Iterator[Row]:
    for number, (fit, scores) in enumerate(zip(outcome.fits, by_fold, strict=True)):
        place = outcome.key | outcome.validation.position(number)
        place["parameters"] = json.dumps(fit.parameters) if fit.parameters else None
        for (metric, class_name), value in scores.items():
            if class_name is None:
                yield place | {"metric": metric, "value": value}


def mean_score_rows(outcome: Outcome, by_fold: list[Scores]) -> Iterator[Row]:
    """The mean and SD over the folds in which a score is defined."""
    for metric, class_name in dict.fromkeys(key for scores in by_fold for key in scores):
        values = pd.Series([scores.get((metric, class_name)) for scores in by_fold], dtype=float)
        found = {"value": values.mean(), "sd": values.std()}
        yield outcome.key | {"metric": metric, "class_name": class_name} | found


def prediction_rows(outcome: Outcome) -> Iterator[Row]:
    examples, classes = outcome.examples, np.array(outcome.examples.classes)
    places = pd.DataFrame({"case_id": examples.case_ids, "surgeon_id": examples.surgeons} | examples.spans)
    for number, fit in enumerate(outcome.fits):
        rows, labels = places.iloc[fit.rows], examples.labels[fit.rows]
        if examples.classes:
            rows = rows.assign(
                actual_class=classes[labels],
                predicted_class=classes[fit.predictions.argmax(axis=1)],
                probabilities=fit.predictions.tolist(),
            )
        else:
            rows = rows.assign(actual_value=labels, predicted_value=fit.predictions[:, 0])
        fold = outcome.key | outcome.validation.position(number)
        # Overlapping instances of a step can share a window.
        yield from (fold | row for row in rows.drop_duplicates(places.columns).to_dict("records"))


def curve_rows(
    outcome: Outcome, curve: str, class_name: str | None, x: np.ndarray, y: np.ndarray
) -> Iterator[Row]:
    line = outcome.key | {"curve": curve, "class_name": class_name}
    kept = np.linspace(0, len(x) - 1, min(len(x), MAX_CURVE_POINTS)).round().astype(int)
    yield from (line | {"point": n, "x": float(x[at]), "y": float(y[at])} for n, at in enumerate(kept))


def importance_rows(
    outcome: Outcome, method: str, means: pd.Series, sds: Iterable[float], class_name: str | None = None
) -> Iterator[Row]:
    """`means` are over the folds, and indexed by feature."""
    model = {"model": outcome.model, "feature_set": outcome.feature_set, "method": method}
    for (feature, mean), sd in zip(means.items(), sds, strict=True):
        yield model | {"class_name": class_name, "feature": feature, "importance": mean, "sd": float(sd)}


def comparison_row(one: Outcome, other: Outcome, metric: str, test: str, difference: float) -> Row:
    rival = {"other_model": other.model, "other_feature_set": other.feature_set}
    return one.key | rival | {"metric": metric, "test": test, "difference": difference}
