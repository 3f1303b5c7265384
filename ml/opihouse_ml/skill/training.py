"""Trains, validates and stores one run."""

import os
import sys
from dataclasses import asdict

import numpy as np

import opihouse
from opihouse import results
from opihouse.api import rebuild_if_outdated
from opihouse.model_runs import Row, write_model_run
from opihouse.study import Study
from opihouse_ml.cautions import NO_PREDICTIONS, staleness
from opihouse_ml.skill import fitting, protocol
from opihouse_ml.skill.assembly import TrainingData, assemble
from opihouse_ml.skill.options import Options
from opihouse_ml.skill.saved import (
    MIN_SURGEONS_TO_CALIBRATE,
    SavedModel,
    Weights,
    fingerprint,
    profile_settings,
)
from opihouse_ml.skill.summary import summarise
from opihouse_ml.skill.tables import offers_predictions, result_tables

HEADLINE_REASON = (
    "The headline holds out two surgeons at a time and compares only cases scored by the same model. Pooled "
    "scores are too low, since holding out a skilled surgeon lowers the training mean, and case-wise "
    "scores are too high, since a model can recognise a surgeon's style."
)


def train(study: str | os.PathLike[str], options: Options | None = None) -> str:
    """Store a run under the study's `results/` and return its id. The next build loads it."""
    options = options or Options()
    rebuild_if_outdated(study)
    with opihouse.connect(study) as warehouse:
        data = assemble(warehouse, options)
        settings = profile_settings(warehouse, data.scope.profile)
    cohort, seed = data.cohort, options.seed
    trials = protocol.plan(
        cohort, data.linear_set, data.forest_set, full=options.full, repeats=options.repeats, seed=seed
    )
    outcomes = fitting.fit_trials(cohort, trials, seed)
    tables, one_out = result_tables(cohort, outcomes), outcomes[1]
    if options.full and options.permutations:
        tested = one_out.trial.key | {"metric": cohort.metric}
        row = next(row for row in tables["scores"] if tested.items() <= row.items())
        row["p_value"] = fitting.permutation_p_value(cohort, one_out, options.permutations, seed)

    model = final_model(data, one_out, settings, seed)
    notes = list(data.notes)
    if not offers_predictions(cohort, one_out, outcomes):
        model.scores_known_surgeons = False
        notes.append(NO_PREDICTIONS)
    if cohort.classes and not model.is_calibrated:
        notes.append(
            f"Probabilities are rough: calibration needs {MIN_SURGEONS_TO_CALIBRATE} surgeons in each class."
        )
    run: Row = {
        "kind": "skill",
        "label": data.label,
        "task": "classification" if cohort.classes else "regression",
        "classes": cohort.classes or None,
        "positive_class": cohort.classes[1] if len(cohort.classes) == 2 else None,
        "procedure": data.scope.procedure,
        "step": " + ".join(data.scope.steps),
        "profile": data.scope.profile,
        "case_count": len(cohort.labels),
        "surgeon_count": cohort.surgeon_count,
        "headline_reason": HEADLINE_REASON,
        "notes": notes,
        "seed": seed,
        "options": asdict(options),
    }
    with results.new_run(Study.at(study), "skill") as (run_id, folder):
        write_model_run(folder, run, tables | {"inputs": data.inputs})
        model.save(folder)
    return run_id


def final_model(data: TrainingData, one_out: fitting.Outcome, settings: str, seed: int) -> SavedModel:
    """The headline model on every case. `one_out` is its outcome with one surgeon out."""
    cohort = data.cohort
    columns, surgeons = one_out.trial.columns, cohort.surgeons.tolist()
    model = fitting.fit_headline(cohort, columns, np.arange(len(surgeons)), seed)
    values = cohort.values[:, columns]
    z = np.nan_to_num(model.scaling.z_scores(values))
    return SavedModel(
        scope=data.scope,
        like_rate_hz=data.rate_hz,
        profile_settings=settings,
        features=[cohort.features[column] for column in columns],
        by_dominant_hand=cohort.by_dominant_hand,
        classes=cohort.classes,
        is_calibrated=min(cohort.surgeons_per_class(), default=0) >= MIN_SURGEONS_TO_CALIBRATE,
        weights=Weights.of(model),
        without_surgeon={
            surgeons[fold.test[0]]: Weights.of(fit.linear) for fold, fit in one_out.by_fold() if fit.linear
        },
        surgeon_of_case=dict(zip(cohort.case_ids, surgeons, strict=True)),
        surgeon_of_fingerprint=dict(zip(map(fingerprint, values), surgeons, strict=True)),
        lowest_z=z.min(axis=0).tolist(),
        highest_z=z.max(axis=0).tolist(),
        held_out_error=0 if cohort.classes else one_out.rating_error(cohort),
    )


def train_and_report(
    study: str | os.PathLike[str], options: Options | None = None, *, refresh: bool = True
) -> str:
    """Train, print the main results and, unless the caller will, load them into the warehouse."""
    run_id = train(study, options)
    print(summarise(Study.at(study), run_id), flush=True)
    if refresh:
        opihouse.build(study, quiet=True)
        # The build also loads files that were edited since the last one, which training did not see.
        for warning in staleness(Study.at(study), run_id):
            print(warning, file=sys.stderr)
    return run_id
