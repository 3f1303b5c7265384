"""Which scores, curves, predictions and importances a skill run gives."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from opihouse.model_runs import Row
from opihouse_ml import run_tables
from opihouse_ml.experiments import Fit, Outcome
from opihouse_ml.held_out_scores import Scorer, ratio
from opihouse_ml.run_tables import Scores, Tables, curve_rows
from opihouse_ml.skill.feature_table import FeatureTable
from opihouse_ml.skill.learners import DURATION_ONLY, FOREST, LINEAR
from opihouse_ml.skill.protocol import CASE_SPLITS
from opihouse_ml.splits import ONE_OUT, PAIRS

CALIBRATION_BINS = 5
# How far pooled predictions may score from paired ones. An AUC has half the range of a correlation.
AGREEMENT = {"auc": 0.1, "spearman": 0.2}


def result_tables(cohort: FeatureTable, outcomes: list[Outcome]) -> Tables:
    """The first outcome is the headline."""
    tables: Tables = defaultdict(list, predictions=[], curves=[], comparisons=[])
    headline = outcomes[0]
    for outcome in outcomes:
        validation, in_pairs = outcome.validation, _in_pairs(outcome, outcomes)
        if validation.blocks is None:
            by_fold = [fold_scores(outcome, fit) for fit in outcome.fits]
            tables["fold_scores"] += run_tables.fold_score_rows(outcome, by_fold)
        if validation.by_surgeon:
            tables["scores"] += _surgeon_scores(outcome, outcome is headline)
        else:
            tables["scores"] += run_tables.mean_score_rows(outcome, by_fold)  # as in the paper
        if is_offered := offers_predictions(outcome, outcomes):
            tables["predictions"] += run_tables.prediction_rows(outcome)
            tables["curves"] += _calibration_curves(outcome)
        # A model that was scored in pairs has one held-out ROC curve, whose area is that score.
        if in_pairs is outcome if validation.by_surgeon and in_pairs else is_offered:
            tables["curves"] += _ranking_curves(outcome)
        tables["importances"] += _importances(cohort, outcome)
        if (outcome.model, validation.name) == (DURATION_ONLY, PAIRS):
            # What the headline adds to a stopwatch. No interval that was tried covered it 95% of the time.
            gain = headline.scorer.lead() - outcome.scorer.lead()
            tables["comparisons"] = [
                run_tables.comparison_row(headline, outcome, cohort.lead_metric, "none", gain)
            ]
    for validation in {outcome.validation.name: outcome.validation for outcome in outcomes}.values():
        tables["folds"] += run_tables.fold_rows(validation, cohort)
    return tables


def offers_predictions(outcome: Outcome, outcomes: list[Outcome]) -> bool:
    """Predictions for held-out surgeons must tell the story of their model's paired score, or the headline's.

    Each comes from another model. With few surgeons those differ so much that pooling them can turn the
    order of the cases upside down.
    """
    if not outcome.validation.by_surgeon:
        return True
    # A prediction from a pair's fold means nothing without its opponent's.
    if outcome.validation.blocks is not None:
        return False
    if outcome.examples.classes and not np.ptp(outcome.pooled()[1].argmax(axis=1)):
        return False
    expected = (_in_pairs(outcome, outcomes) or outcomes[0]).scorer.lead()
    return abs(outcome.scorer.lead() - expected) <= AGREEMENT[outcome.examples.lead_metric]


def fold_scores(outcome: Outcome, fit: Fit) -> Scores:
    examples = outcome.examples
    lead = Scorer.pooled(examples.labels[fit.rows], examples.surgeons[fit.rows], fit.predictions).lead()
    found = {examples.lead_metric: lead} | _errors(outcome, fit.rows, fit.predictions, np.isfinite(lead))
    return {(metric, None): value for metric, value in found.items() if np.isfinite(value)}


def _in_pairs(outcome: Outcome, outcomes: list[Outcome]) -> Outcome | None:
    """The same model with two surgeons held out, if that was run."""
    return next((other for other in outcomes if other.key == outcome.key | {"validation": PAIRS}), None)


def _surgeon_scores(outcome: Outcome, is_headline: bool) -> Iterator[Row]:
    examples, scorer, overall = outcome.examples, outcome.scorer, outcome.key | {"is_headline": is_headline}
    low, high = scorer.interval() if is_headline else (None, None)
    yield overall | {"metric": examples.lead_metric, "value": scorer.lead(), "ci_low": low, "ci_high": high}
    if not examples.classes:
        yield overall | {"metric": "concordance", "value": scorer.concordance()}
    if len(examples.classes) > 2:
        for code, name in enumerate(examples.classes):
            yield outcome.key | {"metric": "auc", "class_name": name, "value": scorer.concordance(code)}
    if outcome.validation.blocks is None:
        for metric, value in _errors(outcome, *outcome.pooled(), has_auc=True).items():
            yield overall | {"metric": metric, "value": value}


def _errors(outcome: Outcome, rows: np.ndarray, predictions: np.ndarray, has_auc: bool) -> dict[str, float]:
    """The scores that take one prediction for each case."""
    labels, classes = outcome.examples.labels[rows], outcome.examples.classes
    if not classes:
        return {"mean_absolute_error": float(np.abs(predictions[:, 0] - labels).mean())}
    is_right, is_class = predictions.argmax(axis=1) == labels, np.eye(len(classes))[labels]
    found = {
        "accuracy": float(is_right.mean()),
        "balanced_accuracy": float(np.mean([ratio(is_right @ own, own.sum()) for own in is_class.T])),
    }
    if outcome.model != "svm":  # Its scores are margins, not probabilities.
        found["brier"] = float(np.square(predictions - is_class).sum(axis=1).mean() / 2)
    if has_auc:
        scored = outcome.examples.scored_classes
        found["average_precision"] = average_precision_score(is_class[:, scored], predictions[:, scored])
    return found


def _ranking_curves(outcome: Outcome) -> Iterator[Row]:
    for code in outcome.examples.scored_classes:
        if not 0 < (share := np.mean(outcome.scorer.labels == code)) < 1:
            continue
        name, (false_rate, recall) = outcome.examples.classes[code], outcome.scorer.roc(code)
        yield from curve_rows(outcome, "roc", name, false_rate, recall)
        # The first point flags no case, so it has no precision.
        precision = share * recall[1:] / (share * recall[1:] + (1 - share) * false_rate[1:])
        yield from curve_rows(outcome, "precision_recall", name, recall[1:], precision)


def _calibration_curves(outcome: Outcome) -> Iterator[Row]:
    """The classes weigh equally, as they do in these models' probabilities."""
    if not outcome.examples.classes or outcome.model not in (LINEAR, FOREST, f"tuned_{FOREST}"):
        return
    rows, probabilities = outcome.pooled()
    labels = outcome.examples.labels[rows]
    weights = 1 / np.bincount(labels)[labels]
    for code in outcome.examples.scored_classes:
        scores = probabilities[:, code]
        _, bins = np.unique(
            np.minimum(scores * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1), return_inverse=True
        )
        predicted, observed = (
            np.bincount(bins, weights * values) / np.bincount(bins, weights)
            for values in (scores, labels == code)
        )
        yield from curve_rows(outcome, "calibration", outcome.examples.classes[code], predicted, observed)


def _importances(cohort: FeatureTable, outcome: Outcome) -> Iterator[Row]:
    """The forest's Gini importance over the paper's splits; the linear weights over held-out surgeons."""
    details = [fit.details for fit in outcome.fits if fit.details]
    by_class: dict[str | None, np.ndarray] = {}
    if (outcome.model, outcome.validation.name) == (LINEAR, ONE_OUT):
        method, weights = "coefficient", np.array([each["coefficients"] for each in details])
        if len(cohort.classes) == 2:
            weights = weights - weights[..., :1]  # the log odds
        by_class = {cohort.classes[code]: weights[..., code] for code in cohort.scored_classes}
        by_class = by_class or {None: weights[..., 0]}
    elif (outcome.model, outcome.validation.name) == (FOREST, CASE_SPLITS) and details:
        method, by_class = "gini", {None: np.array([each["gini"] for each in details])}
    for class_name, by_fold in by_class.items():
        names = np.array(cohort.names)[details[0]["columns"]]
        means = pd.Series(by_fold.mean(axis=0), names)
        yield from run_tables.importance_rows(outcome, method, means, by_fold.std(axis=0), class_name)
