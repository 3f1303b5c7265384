"""Turns the outcomes of every repeat into the rows of the run's tables."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from opihouse.model_runs import Row
from opihouse_ml.intervals import HOLDOUTS_FACTOR, effective_cases, score_interval
from opihouse_ml.multimodal.cohort import SEGMENT_KEY, Cohort
from opihouse_ml.multimodal.learners import NETWORK, Outcome, Split
from opihouse_ml.multimodal.metrics import holm, mean_defined, paired_t_test, scores
from opihouse_ml.splits import Fold, fold_rows

VALIDATION = "repeated_surgeon_holdout"
CHOSEN = {"model": "inner_choice", "feature_set": "inner_choice"}
LEVELS = ("window", "segment")
HEADLINE_LEVEL = "segment"
COMPARED_METRICS = ("weighted_f1", "auc")
# With fewer, the luck of the splits adds to the headline's variance, and its interval would be too narrow.
REPEATS_FOR_INTERVAL = 10


def by_segment(windows: pd.DataFrame, probabilities: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Each segment's first window, and the mean of its windows' probabilities."""
    segments = windows.groupby(SEGMENT_KEY, sort=False).ngroup().to_numpy()
    return windows.drop_duplicates(SEGMENT_KEY), pd.DataFrame(probabilities).groupby(
        segments
    ).mean().to_numpy()


@dataclass(frozen=True)
class Evaluation:
    """One model's held-out predictions at one level, repeat by repeat."""

    cohort: Cohort
    key: Row
    outcomes: list[Outcome]

    @cached_property
    def predicted(self) -> list[tuple[pd.DataFrame, np.ndarray]]:
        found = [(self.cohort.windows.iloc[outcome.rows], outcome.probabilities) for outcome in self.outcomes]
        return found if self.key["level"] == "window" else list(itertools.starmap(by_segment, found))

    @cached_property
    def scores(self) -> dict[tuple[str, int | None], np.ndarray]:
        """Each holds one value for each repeat."""
        repeats = [scores(self.cohort.labels[rows.index], chances) for rows, chances in self.predicted]
        return {name: np.array([found[name] for found in repeats]) for name in repeats[0]}

    def auc_interval(self) -> tuple[float, float]:
        """The 95% interval of the mean AUC, which was measured by segment alone."""
        within_repeats = [
            pd.DataFrame(chances, index=rows.index).rank() / (len(rows) + 1) - 0.5
            for rows, chances in self.predicted
        ]
        ranks = pd.concat(within_repeats).groupby(level=0).mean()
        labels, people = self.cohort.labels[ranks.index], self.cohort.people[ranks.index]
        cases = [
            effective_cases(ranks[code].to_numpy(), (labels == code) - np.mean(labels == code), people)
            for code in np.unique(labels)
        ]
        value = float(mean_defined(self.scores["auc", None]))
        return score_interval(value, float(np.mean(cases)), HOLDOUTS_FACTOR, labels)

    def score_rows(self) -> Iterator[Row]:
        leads = (self.key["model"], self.key["level"]) == (CHOSEN["model"], HEADLINE_LEVEL)
        for (metric, code), values in self.scores.items():
            defined = values[np.isfinite(values)]
            row = self.key | {
                "metric": metric,
                "class_name": None if code is None else self.cohort.classes[code],
                "value": float(mean_defined(values)),
                "sd": float(defined.std(ddof=1)) if len(defined) > 1 else None,
                "is_headline": leads and code is None and metric != "collapsed",
            }
            if leads and metric == "auc" and len(values) >= REPEATS_FOR_INTERVAL:
                row["ci_low"], row["ci_high"] = self.auc_interval()
            yield row

    def repeat_rows(self) -> Iterator[Row]:
        for repeat, outcome in enumerate(self.outcomes):
            place = self.key | {"repeat": repeat, "fold": 0, "parameters": json.dumps(outcome.parameters)}
            found = {metric: values[repeat] for (metric, code), values in self.scores.items() if code is None}
            if self.key["level"] == "window":
                found["inner_auc"] = mean_defined(outcome.inner_aucs)
            yield from (place | {"metric": metric, "value": float(value)} for metric, value in found.items())

    def prediction_rows(self) -> Iterator[Row]:
        classes = self.cohort.classes
        times = (
            ["window_start_s", "window_stop_s"] if self.key["level"] == "window" else ["start_s", "stop_s"]
        )
        for repeat, (rows, probabilities) in enumerate(self.predicted):
            # Overlapping instances of a step can share a window.
            is_first = ~rows.duplicated(["case_id", *times]).to_numpy()
            rows, probabilities = rows[is_first], probabilities[is_first]
            places = rows[["case_id", "surgeon_id", "step", *times]].to_numpy().tolist()
            for place, label, chances in zip(
                places, self.cohort.labels[rows.index], probabilities, strict=True
            ):
                yield (
                    self.key
                    | dict(zip(("case_id", "surgeon_id", "step", "start_s", "stop_s"), place, strict=True))
                    | {"repeat": repeat, "fold": 0, "probabilities": chances.tolist()}
                    | {"actual_class": classes[label], "predicted_class": classes[chances.argmax()]}
                )


def run_tables(
    cohort: Cohort, splits: list[Split], results: list[tuple[Row, list[Outcome]]], window_s: float
) -> dict[str, list[Row]]:
    """`results` pairs each model's key with its outcomes, `CHOSEN` among them."""
    evaluations = [
        Evaluation(cohort, key | {"validation": VALIDATION, "level": level}, outcomes)
        for key, outcomes in results
        for level in LEVELS
    ]
    models = [(key, outcomes) for key, outcomes in results if key != CHOSEN]
    people = [len(set(cohort.people[rows])) for rows in (splits[0].test, splits[0].train)]
    return {
        "scores": [row for evaluation in evaluations for row in evaluation.score_rows()],
        "fold_scores": [row for evaluation in evaluations for row in evaluation.repeat_rows()],
        "predictions": [row for evaluation in evaluations for row in evaluation.prediction_rows()],
        "comparisons": list(_comparisons(evaluations, people[0] / people[1])),
        "folds": list(_folds(cohort, splits)),
        "importances": [row for key, outcomes in models for row in _importances(key, outcomes)],
        "curves": [row for key, outcomes in models for row in _attention(cohort, key, outcomes, window_s)],
    }


def _folds(cohort: Cohort, splits: list[Split]) -> Iterator[Row]:
    cases = cohort.windows.drop_duplicates("case_id")
    for repeat, split in enumerate(splits):
        is_test = np.isin(cases.index, split.test)
        fold = Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))
        yield from fold_rows(VALIDATION, repeat, 0, fold, cases["surgeon_id"].to_numpy())


def _comparisons(evaluations: list[Evaluation], test_to_train: float) -> Iterator[Row]:
    """Each pair that differs in its inputs alone, and each network against the baselines on its inputs.

    Holm's correction runs over one model's pairs of inputs, as in the paper, and over the other pairs.
    """
    families: dict[tuple[str, ...], list[Row]] = {}
    for other, one in itertools.combinations(evaluations, 2):
        is_same_model = one.key["model"] == other.key["model"]
        against_baseline = one.key["model"] == NETWORK and one.key["feature_set"] == other.key["feature_set"]
        if one.key["level"] != other.key["level"] or not (is_same_model or against_baseline):
            continue
        for metric in COMPARED_METRICS:
            differences = one.scores[metric, None] - other.scores[metric, None]
            differences = differences[np.isfinite(differences)]
            for test, overlap in (("paired_t", 0.0), ("corrected_resampled_t", test_to_train)):
                family = (one.key["level"], metric, test, one.key["model"] if is_same_model else "")
                families.setdefault(family, []).append(
                    one.key
                    | {"other_model": other.key["model"], "other_feature_set": other.key["feature_set"]}
                    | {"metric": metric, "test": test, "difference": float(mean_defined(differences))}
                    | {"p_value": paired_t_test(differences, overlap)}
                )
    for rows in families.values():
        p_values = np.array([row["p_value"] for row in rows])
        adjusted = np.where(np.isnan(p_values), np.nan, holm(np.nan_to_num(p_values, nan=1)))
        yield from (row | {"adjusted_p_value": float(p)} for row, p in zip(rows, adjusted, strict=True))


def _importances(key: Row, outcomes: list[Outcome]) -> Iterator[Row]:
    sizes = pd.DataFrame([outcome.relevance for outcome in outcomes])
    shares = sizes.div(sizes.sum(axis=1), axis=0)
    for channel, values in shares.items():
        row = {"feature": channel, "importance": float(values.mean()), "sd": float(values.std())}
        yield key | {"method": "input_times_gradient"} | row


def _attention(cohort: Cohort, key: Row, outcomes: list[Outcome], window_s: float) -> Iterator[Row]:
    """The mean attention on each step of a held-out window, over all classes and for each."""
    if key["model"] != NETWORK:
        return
    attention = np.vstack([outcome.attention for outcome in outcomes if outcome.attention is not None])
    labels = cohort.labels[np.concatenate([outcome.rows for outcome in outcomes])]
    groups = {None: attention} | {
        cohort.classes[code]: attention[labels == code] for code in np.unique(labels)
    }
    for class_name, weights in groups.items():
        line = key | {
            "validation": VALIDATION,
            "level": "window",
            "curve": "attention",
            "class_name": class_name,
        }
        for step, weight in enumerate(weights.mean(axis=0).tolist()):
            yield line | {"point": step, "x": (step + 0.5) * window_s / weights.shape[1], "y": weight}
