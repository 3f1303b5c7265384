"""Turns fitted trials into the rows of a run's tables."""

import json
from collections.abc import Iterator

import numpy as np

from opihouse.model_runs import Row
from opihouse_ml.skill.cohort import Cohort, feature_names
from opihouse_ml.skill.fitting import Outcome
from opihouse_ml.skill.metrics import Scorer
from opihouse_ml.skill.protocol import DURATION_ONLY, FOREST, LINEAR
from opihouse_ml.skill.validation import CASE_SPLITS, ONE_OUT, PAIRS
from opihouse_ml.splits import fold_rows

CALIBRATION_BINS = 5
MAX_CURVE_POINTS = 200
# How far pooled predictions may score from paired ones. An AUC has half the range of a correlation.
AGREEMENT = {"auc": 0.1, "spearman": 0.2}


def result_tables(cohort: Cohort, outcomes: list[Outcome]) -> dict[str, list[Row]]:
    """The first outcome is the headline."""
    tables: dict[str, list[Row]] = {name: [] for name in ("scores", "fold_scores", "predictions", "curves")}
    for outcome in outcomes:
        by_fold = list(fold_scores(cohort, outcome))
        tables["fold_scores"] += by_fold
        by_surgeon = outcome.trial.validation.by_surgeon
        scores = (
            surgeon_scores(cohort, outcome, outcome is outcomes[0]) if by_surgeon else mean_scores(by_fold)
        )
        tables["scores"] += [
            outcome.trial.key | row | {"is_headline": outcome is outcomes[0]} for row in scores
        ]
        if offers_predictions(cohort, outcome, outcomes):
            tables["predictions"] += predictions(cohort, outcome)
            tables["curves"] += calibration_curves(cohort, outcome)
        if offers_ranking_curves(cohort, outcome, outcomes):
            tables["curves"] += ranking_curves(cohort, outcome)
    for row in tables["scores"]:
        row["is_headline"] &= "class_name" not in row
    validations = {outcome.trial.validation.name: outcome.trial.validation for outcome in outcomes}
    tables["folds"] = [
        row
        for name, each in validations.items()
        for index, fold in enumerate(each.folds)
        for row in fold_rows(
            name, each.position(index)["repeat"], each.position(index)["fold"], fold, cohort.surgeons
        )
    ]
    tables["importances"] = [row for outcome in outcomes for row in importances(cohort, outcome)]
    tables["comparisons"] = list(comparisons(cohort, outcomes))
    return tables


def paired(outcome: Outcome, outcomes: list[Outcome]) -> Outcome | None:
    """The same model with two surgeons held out, if that was run."""
    wanted = outcome.trial.key | {"validation": PAIRS}
    return next((other for other in outcomes if other.trial.key == wanted), None)


def offers_predictions(cohort: Cohort, outcome: Outcome, outcomes: list[Outcome]) -> bool:
    """Predictions for held-out surgeons must tell the story of their model's paired score, or the headline's.

    Each comes from another model. With few surgeons those differ so much that pooling them can turn the
    order of the cases upside down.
    """
    validation = outcome.trial.validation
    if not validation.by_surgeon:
        return True
    # A prediction from a pair's fold means nothing without its opponent's.
    if validation.blocks is not None:
        return False
    if cohort.classes and not np.ptp(outcome.pooled()[1].argmax(axis=1)):
        return False
    expected = (paired(outcome, outcomes) or outcomes[0]).scorer(cohort).lead()
    return abs(outcome.scorer(cohort).lead() - expected) <= AGREEMENT[cohort.metric]


def offers_ranking_curves(cohort: Cohort, outcome: Outcome, outcomes: list[Outcome]) -> bool:
    """A model that was scored in pairs has one held-out ROC curve, whose area is that score."""
    if outcome.trial.validation.by_surgeon and (in_pairs := paired(outcome, outcomes)):
        return in_pairs is outcome
    return offers_predictions(cohort, outcome, outcomes)


def scored_classes(cohort: Cohort) -> list[int]:
    """Of two classes, the second is the positive one."""
    return [1] if len(cohort.classes) == 2 else list(range(len(cohort.classes)))


def surgeon_scores(cohort: Cohort, outcome: Outcome, is_headline: bool) -> Iterator[Row]:
    scorer, codes = outcome.scorer(cohort), scored_classes(cohort)
    low, high = scorer.interval() if is_headline else (None, None)
    yield {"metric": cohort.metric, "value": scorer.lead(), "ci_low": low, "ci_high": high}
    if not cohort.classes:
        yield {"metric": "concordance", "value": scorer.concordance()}
    for code in codes if len(codes) > 1 else ():
        yield {"metric": "auc", "class_name": cohort.classes[code], "value": scorer.concordance(code)}
    if outcome.trial.validation.blocks is None:
        yield from ({"metric": metric, "value": value} for metric, value in errors(outcome, scorer).items())
        if cohort.classes:
            yield {"metric": "average_precision", "value": average_precision(cohort, *outcome.pooled())}


def errors(outcome: Outcome, scorer: Scorer) -> dict[str, float]:
    found = scorer.errors()
    if outcome.trial.model == "svm":
        found.pop("brier", None)  # Its scores are margins, not probabilities.
    return found


def average_precision(cohort: Cohort, rows: np.ndarray, probabilities: np.ndarray) -> float:
    """As scikit-learn defines it, without the overhead that thousands of folds would multiply."""
    areas = []
    for code in scored_classes(cohort):
        scores, is_class = probabilities[:, code], cohort.labels[rows] == code
        at_least = scores >= scores[is_class, None]
        areas.append(
            np.mean((at_least & is_class).sum(axis=1) / at_least.sum(axis=1)) if is_class.any() else np.nan
        )
    return float(np.mean(areas))


def fold_scores(cohort: Cohort, outcome: Outcome) -> Iterator[Row]:
    validation = outcome.trial.validation
    if validation.blocks is not None:
        return
    for index, (fold, fit) in enumerate(outcome.by_fold()):
        scorer = Scorer.pooled(cohort.labels[fold.test], np.zeros(len(fold.test)), fit.predictions)
        found = {cohort.metric: scorer.lead()} | errors(outcome, scorer)
        if cohort.classes and np.isfinite(found["auc"]):
            found["average_precision"] = average_precision(cohort, fold.test, fit.predictions)
        place = outcome.trial.key | validation.position(index)
        place |= {"parameters": json.dumps(fit.parameters)} if fit.parameters else {}
        yield from (
            place | {"metric": name, "value": value} for name, value in found.items() if np.isfinite(value)
        )


def mean_scores(by_fold: list[Row]) -> Iterator[Row]:
    """Case-wise scores are the mean and SD over folds, as in the paper."""
    for metric in dict.fromkeys(row["metric"] for row in by_fold):
        values = [row["value"] for row in by_fold if row["metric"] == metric]
        sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
        yield {"metric": metric, "value": float(np.mean(values)), "sd": sd}


def predictions(cohort: Cohort, outcome: Outcome) -> Iterator[Row]:
    for index, (fold, fit) in enumerate(outcome.by_fold()):
        place: Row = outcome.trial.key | outcome.trial.validation.position(index)
        for row, predicted in zip(fold.test, fit.predictions, strict=True):
            case = place | {"case_id": str(cohort.case_ids[row]), "surgeon_id": str(cohort.surgeons[row])}
            if cohort.classes:
                actual, best = cohort.classes[cohort.labels[row]], cohort.classes[predicted.argmax()]
                yield case | {
                    "actual_class": actual,
                    "predicted_class": best,
                    "probabilities": predicted.tolist(),
                }
            else:
                yield case | {
                    "actual_value": float(cohort.labels[row]),
                    "predicted_value": float(predicted[0]),
                }


def ranking_curves(cohort: Cohort, outcome: Outcome) -> Iterator[Row]:
    scorer = outcome.scorer(cohort)
    for code in scored_classes(cohort):
        if not 0 < (share := np.mean(scorer.labels == code)) < 1:
            continue
        false_rate, recall = scorer.roc(code)
        yield from curve_rows(outcome, "roc", cohort.classes[code], false_rate, recall)
        # The first point flags no case, so it has no precision.
        precision = share * recall[1:] / (share * recall[1:] + (1 - share) * false_rate[1:])
        yield from curve_rows(outcome, "precision_recall", cohort.classes[code], recall[1:], precision)


def calibration_curves(cohort: Cohort, outcome: Outcome) -> Iterator[Row]:
    """The classes weigh equally, as they do in these models' probabilities."""
    if not cohort.classes or outcome.trial.model not in (LINEAR, FOREST):
        return
    rows, probabilities = outcome.pooled()
    labels = cohort.labels[rows]
    weights = 1 / np.bincount(labels)[labels]
    for code in scored_classes(cohort):
        scores = probabilities[:, code]
        bins = np.unique(
            np.minimum(scores * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1), return_inverse=True
        )[1]
        predicted, observed = (
            np.bincount(bins, weights * values) / np.bincount(bins, weights)
            for values in (scores, labels == code)
        )
        yield from curve_rows(outcome, "calibration", cohort.classes[code], predicted, observed)


def curve_rows(outcome: Outcome, curve: str, class_name: str, x: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    line: Row = outcome.trial.key | {"curve": curve, "class_name": class_name}
    kept = np.linspace(0, len(x) - 1, min(len(x), MAX_CURVE_POINTS)).round().astype(int)
    yield from (line | {"point": n, "x": float(x[at]), "y": float(y[at])} for n, at in enumerate(kept))


def importances(cohort: Cohort, outcome: Outcome) -> Iterator[Row]:
    """The forest's Gini importance over the paper's splits; the linear weights over held-out surgeons."""
    trial = outcome.trial
    by_class: dict[str | None, np.ndarray] = {}
    if (trial.model, trial.validation.name) == (LINEAR, ONE_OUT):
        method, weights = (
            "coefficient",
            np.array([fit.linear.coefficients for fit in outcome.fits if fit.linear]),
        )
        if len(cohort.classes) == 2:
            by_class = {cohort.classes[1]: weights[..., 1] - weights[..., 0]}
        else:
            by_class = {name: weights[..., code] for code, name in enumerate(cohort.classes)}
            by_class = by_class or {None: weights[..., 0]}
    elif (trial.model, trial.validation.name) == (FOREST, CASE_SPLITS) and not trial.duration_columns:
        method, by_class = (
            "gini",
            {None: np.array([fit.gini for fit in outcome.fits if fit.gini is not None])},
        )
    names = np.array(feature_names(cohort.features, cohort.by_dominant_hand))[trial.columns]
    for class_name, by_fold in by_class.items():
        common = {
            "model": trial.model,
            "feature_set": trial.feature_set,
            "method": method,
            "class_name": class_name,
        }
        for name, values in zip(names, by_fold.T, strict=True):
            yield common | {
                "feature": str(name),
                "importance": float(values.mean()),
                "sd": float(values.std()),
            }


def comparisons(cohort: Cohort, outcomes: list[Outcome]) -> Iterator[Row]:
    """What the headline adds to a stopwatch. It has no interval, since none that was tried covered 95%."""
    headline = outcomes[0]
    for other in outcomes:
        if other.trial.model == DURATION_ONLY and other.trial.validation is headline.trial.validation:
            yield headline.trial.key | {
                "other_model": DURATION_ONLY,
                "other_feature_set": other.trial.feature_set,
                "metric": cohort.metric,
                "test": "none",
                "difference": headline.scorer(cohort).lead() - other.scorer(cohort).lead(),
            }
