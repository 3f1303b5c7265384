"""Trains, validates and stores one run."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from opihouse.api import connect, rebuild_if_outdated
from opihouse.model_runs import Row, read_model_run
from opihouse.study import Study
from opihouse_ml.cautions import NO_PREDICTIONS
from opihouse_ml.experiments import Outcome, cross_validate
from opihouse_ml.run_summary import METRIC_NAMES, describe_run, lead_scores, with_interval
from opihouse_ml.saved_runs import store_run
from opihouse_ml.skill.assembly import TrainingData, assemble
from opihouse_ml.skill.evaluation import offers_predictions, result_tables
from opihouse_ml.skill.learners import fit_headline, permutation_p_value
from opihouse_ml.skill.options import SkillOptions
from opihouse_ml.skill.protocol import plan
from opihouse_ml.skill.saved import SavedModel, Weights, fingerprint

MIN_SURGEONS_TO_CALIBRATE = 4  # in each class
HEADLINE_REASON = (
    "The headline holds out two surgeons at a time and compares only cases scored by the same model. Pooled "
    "scores are too low, since holding out a skilled surgeon lowers the training mean, and case-wise "
    "scores are too high, since a model can recognise a surgeon's style."
)


def train(study: Study, options: SkillOptions) -> list[str]:
    """Store a run, print its results and return its id. It reaches the warehouse with the next build."""
    rebuild_if_outdated(study.root)
    with connect(study.root) as warehouse:
        data = assemble(warehouse, options)
    cohort, seed = data.cohort, options.seed
    experiments = plan(
        cohort, data.linear_set, data.forest_set, full=options.full, repeats=options.repeats, seed=seed
    )
    outcomes = cross_validate(cohort, experiments)
    tables, one_out = result_tables(cohort, outcomes), outcomes[1]
    if options.full and options.permutations:
        tested = one_out.key | {"metric": cohort.lead_metric}
        row = next(row for row in tables["scores"] if tested.items() <= row.items())
        row["p_value"] = permutation_p_value(cohort, one_out, options.permutations, seed)

    model, notes = final_model(data, one_out, seed), list(data.notes)
    if not offers_predictions(one_out, outcomes):
        model.scores_known_surgeons = False
        notes.append(NO_PREDICTIONS)
    if cohort.classes and not model.is_calibrated:
        notes.append(
            f"Probabilities are rough: calibration needs {MIN_SURGEONS_TO_CALIBRATE} surgeons in each class."
        )
    run: Row = {
        "kind": "skill",
        "label": data.label,
        "procedure": data.scope.procedure,
        "step": " + ".join(data.scope.steps),
        "profile": data.scope.profile,
        "headline_reason": HEADLINE_REASON,
        "notes": notes,
        "seed": seed,
        "options": asdict(options),
    }
    run, folder = read_model_run(
        study, store_run(study, cohort, run, tables | {"inputs": data.inputs}, model)
    )
    print(describe_run(study, run, folder, _details(folder, cohort.lead_metric)), flush=True)
    return [run["run_id"]]


def final_model(data: TrainingData, one_out: Outcome, seed: int) -> SavedModel:
    """The headline model on every case. `one_out` is its outcome with one surgeon out."""
    cohort = data.cohort
    columns, surgeons = cohort.columns(data.linear_set), cohort.surgeons.tolist()
    model = fit_headline(cohort, columns, np.arange(len(surgeons)), seed)
    values = cohort.values[:, columns]
    z = np.nan_to_num(model.scaling.z_scores(values))
    return SavedModel(
        scope=data.scope,
        like_rate_hz=data.rate_hz,
        profile_settings=data.profile_settings,
        features=[cohort.features[column] for column in columns],
        by_dominant_hand=data.by_dominant_hand,
        classes=cohort.classes,
        is_calibrated=min(cohort.surgeons_per_class(), default=0) >= MIN_SURGEONS_TO_CALIBRATE,
        weights=Weights(**model.pack()),
        without_surgeon={surgeons[fit.rows[0]]: Weights(**fit.details) for fit in one_out.fits},
        surgeon_of_case=dict(zip(cohort.case_ids, surgeons, strict=True)),
        surgeon_of_fingerprint=dict(zip(map(fingerprint, values), surgeons, strict=True)),
        lowest_z=z.min(axis=0).tolist(),
        highest_z=z.max(axis=0).tolist(),
        held_out_error=0 if cohort.classes else rating_error(one_out),
    )


def rating_error(outcome: Outcome) -> float:
    """The root mean square error, each fold counting once."""
    errors = [fit.predictions[:, 0] - outcome.examples.labels[fit.rows] for fit in outcome.fits]
    return float(np.sqrt(np.mean([np.square(each).mean() for each in errors])))


def _details(folder: Path, metric: str) -> Iterator[str]:
    for gain in pd.read_parquet(folder / "comparisons.parquet")["difference"].dropna():
        yield f"Gain over duration alone: {gain:.2f}. It has no interval, and may be chance."
    table = [["model", "features", "validation", METRIC_NAMES[metric]]]
    for row in lead_scores(folder):
        table.append([row["model"], row["feature_set"], row["validation"], with_interval(row)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
