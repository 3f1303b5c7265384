"""Which scores, tests and explanations a multimodal run gives, by window and by segment."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from opihouse.model_runs import Row
from opihouse_ml import run_tables
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Fit, Outcome
from opihouse_ml.held_out_scores import auc, holm, mean_defined, paired_t_test
from opihouse_ml.intervals import HOLDOUTS_FACTOR, effective_cases, score_interval
from opihouse_ml.multimodal.labelled_windows import SEGMENT_KEY, segment_means
from opihouse_ml.multimodal.learners import NETWORK
from opihouse_ml.run_tables import Scores, Tables

CHOSEN = "inner_choice"
COMPARED_METRICS = ("weighted_f1", "auc")
# With fewer, the luck of the splits adds to the headline's variance, and its interval would be too narrow.
REPEATS_FOR_INTERVAL = 10


def result_tables(windows: pd.DataFrame, outcomes: list[Outcome], window_s: float) -> Tables:
    """The outcomes are by window, and `CHOSEN` is among them. Its scores by segment are the headline."""
    tables: Tables = defaultdict(list, curves=[])
    scored = []
    for by_window in outcomes:
        for outcome in (by_window, by_segment(windows, by_window)):
            by_fold = [fold_scores(outcome.examples, fit) for fit in outcome.fits]
            scored.append((outcome, by_fold))
            tables["scores"] += score_rows(outcome, by_fold)
            tables["fold_scores"] += run_tables.fold_score_rows(outcome, by_fold)
            tables["predictions"] += run_tables.prediction_rows(outcome)
        inner: list[Scores] = [
            {("inner_auc", None): mean_defined(fit.details["inner_aucs"])} for fit in by_window.fits
        ]
        tables["fold_scores"] += run_tables.fold_score_rows(by_window, inner)
        if by_window.model != CHOSEN:
            tables["importances"] += _importances(by_window)
        if by_window.model == NETWORK:
            tables["curves"] += _attention(by_window, window_s)
    tables["comparisons"] += _comparisons(scored)
    tables["folds"] += run_tables.fold_rows(outcomes[0].validation, outcomes[0].examples)
    return tables


def by_segment(windows: pd.DataFrame, outcome: Outcome) -> Outcome:
    """A segment's prediction is the mean of its windows' probabilities."""
    first, cohort = np.flatnonzero(~windows.duplicated(SEGMENT_KEY)), outcome.examples
    spans = {name: windows[name].to_numpy()[first] for name in SEGMENT_KEY[1:]}
    rows = cohort.case_ids[first], cohort.surgeons[first], cohort.labels[first]
    fits = [
        Fit(*segment_means(windows, fit.rows, fit.predictions), fit.parameters, {}) for fit in outcome.fits
    ]
    return replace(outcome, examples=Examples(*rows, cohort.classes, level="segment", spans=spans), fits=fits)


def fold_scores(examples: Examples, fit: Fit) -> Scores:
    """Over all classes, precision, recall and F1 are weighted by each one's share."""
    labels, predicted = examples.labels[fit.rows], fit.predictions.argmax(axis=1)
    *by_class, counts = precision_recall_fscore_support(
        labels, predicted, labels=range(len(examples.classes)), zero_division=np.nan
    )
    found: Scores = {
        ("auc", None): auc(labels, fit.predictions),
        ("accuracy", None): float(np.mean(predicted == labels)),
        ("balanced_accuracy", None): mean_defined(by_class[1]),
        ("collapsed", None): float(not np.ptp(predicted)) if np.ptp(labels) else np.nan,
    }
    for metric, values in zip(("precision", "recall", "f1"), by_class, strict=True):
        found["weighted_f1" if metric == "f1" else metric, None] = np.nansum(values * counts) / len(labels)
        found |= {(metric, name): value for name, value in zip(examples.classes, values, strict=True)}
    return found


def score_rows(outcome: Outcome, by_fold: list[Scores]) -> Iterator[Row]:
    leads = (outcome.model, outcome.examples.level) == (CHOSEN, "segment")
    for row in run_tables.mean_score_rows(outcome, by_fold):
        if leads and row["metric"] == "auc" and len(by_fold) >= REPEATS_FOR_INTERVAL:
            row["ci_low"], row["ci_high"] = _auc_interval(outcome, row["value"])
        yield row | {"is_headline": leads and row["class_name"] is None and row["metric"] != "collapsed"}


def _auc_interval(outcome: Outcome, mean_auc: float) -> tuple[float, float]:
    """The 95% interval of the mean AUC, which was measured by segment alone."""
    within_repeats = [
        pd.DataFrame(fit.predictions, index=fit.rows).rank() / (len(fit.rows) + 1) - 0.5
        for fit in outcome.fits
    ]
    ranks = pd.concat(within_repeats).groupby(level=0).mean()
    labels, people = outcome.examples.labels[ranks.index], outcome.examples.surgeons[ranks.index]
    cases = [
        effective_cases(ranks[code].to_numpy(), (labels == code) - np.mean(labels == code), people)
        for code in np.unique(labels)
    ]
    return score_interval(mean_auc, float(np.mean(cases)), HOLDOUTS_FACTOR, labels)


def _comparisons(scored: list[tuple[Outcome, list[Scores]]]) -> Iterator[Row]:
    """Each pair that differs in its inputs alone, and each network against the baselines on its inputs.

    Holm's correction runs over one model's pairs of inputs, as in the paper, and over the other pairs.
    """
    by_window = scored[0][0]
    train, test = (len(set(by_window.examples.surgeons[rows])) for rows in by_window.validation.folds[0])
    families: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for (other, theirs), (one, mine) in itertools.combinations(scored, 2):
        is_same_model = one.model == other.model
        against_baseline = one.model == NETWORK and one.feature_set == other.feature_set
        if one.examples.level != other.examples.level or not (is_same_model or against_baseline):
            continue
        for metric in COMPARED_METRICS:
            differences = np.array(
                [a[metric, None] - b[metric, None] for a, b in zip(mine, theirs, strict=True)]
            )
            for name, overlap in (("paired_t", 0.0), ("corrected_resampled_t", test / train)):
                row = run_tables.comparison_row(one, other, metric, name, mean_defined(differences))
                row["p_value"] = paired_t_test(differences[np.isfinite(differences)], overlap)
                families[one.examples.level, metric, name, one.model if is_same_model else ""].append(row)
    for rows in families.values():
        adjusted = holm(np.array([row["p_value"] for row in rows]))
        yield from (row | {"adjusted_p_value": p} for row, p in zip(rows, adjusted, strict=True))


def _importances(outcome: Outcome) -> Iterator[Row]:
    sizes = pd.DataFrame(
        [pd.Series(fit.details["relevance"], fit.details["channels"]) for fit in outcome.fits]
    )
    shares = sizes.div(sizes.sum(axis=1), axis=0).astype(float)
    return run_tables.importance_rows(outcome, "input_times_gradient", shares.mean(), shares.std())


def _attention(outcome: Outcome, window_s: float) -> Iterator[Row]:
    """The mean attention on each slice of a held-out window, over all classes and for each."""
    attention = np.vstack([fit.details["attention"] for fit in outcome.fits])
    labels, slices = outcome.examples.labels[outcome.pooled()[0]], attention.shape[1]
    by_class = {outcome.examples.classes[code]: attention[labels == code] for code in np.unique(labels)}
    for class_name, weights in [(None, attention), *by_class.items()]:
        middles_s = (np.arange(slices) + 0.5) * window_s / slices
        yield from run_tables.curve_rows(outcome, "attention", class_name, middles_s, weights.mean(axis=0))
