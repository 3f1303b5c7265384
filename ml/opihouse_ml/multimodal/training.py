"""`opihouse train multimodal`: plans the work, runs it, and writes one run for each step."""

import json
import time
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection
from filelock import FileLock, Timeout

from opihouse.api import connect, rebuild_if_outdated
from opihouse.errors import OpihouseError
from opihouse.files import digest
from opihouse.model_runs import Row, read_model_run
from opihouse.privacy import keep_private
from opihouse.study import Study
from opihouse_ml.experiments import Experiment, cross_validate
from opihouse_ml.multimodal import budget, printout
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.evaluation import CHOSEN, REPEATS_FOR_INTERVAL, result_tables
from opihouse_ml.multimodal.labelled_windows import RACE, LabelledWindows, load_windows, shuffled_labels
from opihouse_ml.multimodal.learners import (
    NEEDS_EXTRA,
    NETWORK,
    WindowLearner,
    WindowModel,
    has_tensorflow,
    inner_folds,
)
from opihouse_ml.multimodal.options import MultimodalOptions
from opihouse_ml.multimodal.protocol import (
    INPUT_NAMES,
    TEST_SHARE,
    candidate_inputs,
    choose,
    everyone,
    make_models,
)
from opihouse_ml.multimodal.search import SearchPlan
from opihouse_ml.run_summary import describe_run
from opihouse_ml.saved_runs import store_run
from opihouse_ml.splits import Validation, surgeon_holdouts

SUBTASKS = ("needle_entry", "needle_driving")


class StepComparison(NamedTuple):
    """The models that are compared on one step, which becomes one run."""

    cohort: LabelledWindows
    validation: Validation
    models: list[WindowModel]

    @property
    def identity(self) -> object:
        """Changes with anything that would change a fit."""
        recordings = self.cohort.recordings
        stored = [list(rows.values()) for rows in (recordings.eeg, recordings.gaze)]
        tables = recordings.windows.to_csv(), recordings.kinematics.to_csv(), self.cohort.labels.tolist()
        return stored, tables, [model.dataset.inputs for model in self.models]

    def learners(self, seed: int, plan: SearchPlan, checkpoints: Checkpoints) -> list[WindowLearner]:
        fits = checkpoints.of(self.cohort.step)
        return [WindowLearner(model, self.cohort, seed, plan, fits) for model in self.models]


def train(study: Study, options: MultimodalOptions, *, estimate_only: bool = False) -> list[str]:
    """Store the runs, print their results and return their ids. The next build loads them."""
    if options.network and not has_tensorflow():
        raise OpihouseError(f"{NEEDS_EXTRA} --no-network trains the baselines without it.")
    deadline = time.perf_counter() + 60 * options.minutes
    rebuild_if_outdated(study.root)
    with connect(study.root) as warehouse:
        label, steps = _label_and_steps(warehouse, options)
        cohorts = [
            load_windows(study, warehouse, label, step, options.window_s, options.procedure) for step in steps
        ]
    comparisons = [_comparison(cohort, options) for cohort in cohorts]
    study.results.mkdir(exist_ok=True)
    keep_private(study, study.results)
    folder = study.results / f".multimodal-{digest(options, [each.identity for each in comparisons])}"
    try:
        lock = FileLock(study.state / f"{folder.name}.lock").acquire(timeout=0)
    except Timeout:
        raise OpihouseError("The same training is already running on this study.") from None
    with lock:
        checkpoints, resumed, run_ids = Checkpoints(folder), len(list(folder.glob("*/**/*.npz"))), []
        if resumed:
            print(f"Resuming: {resumed:,} saved results will not be computed again.")
        plan = _plan(comparisons, options, checkpoints, deadline)
        for each in [] if estimate_only else comparisons:
            done = checkpoints.once(each.cohort.step, partial(_run, study, each, options, plan, checkpoints))
            run_ids.append(str(done["run_id"]))
            run = read_model_run(study, run_ids[-1])
            print(f"\n{describe_run(study, *run, printout.printed_tables(*run))}", flush=True)
        if not (estimate_only and resumed):
            checkpoints.clear()
    return run_ids


def _label_and_steps(warehouse: DuckDBPyConnection, options: MultimodalOptions) -> tuple[str, list[str]]:
    """By default the paper's task where the study has it, and otherwise expertise from the default step."""
    if (options.label or RACE).lower() == RACE:
        rated = warehouse.execute(
            "select distinct w.step from fct_physiology_windows as w "
            "semi join fct_skill_classes as r on w.case_id = r.case_id and w.step = r.subtask"
        ).fetchall()
        if steps := [step for step in SUBTASKS if (step,) in rated and options.step in (None, step)]:
            return RACE, steps
        if options.label:
            raise OpihouseError(
                f"The label {RACE} needs RACE ratings, and EEG or gaze during "
                f"the steps {' or '.join(SUBTASKS)}."
            )
    return options.label or "expertise", [options.step or _default_step(warehouse, options.procedure)]


def _default_step(warehouse: DuckDBPyConnection, procedure: str | None) -> str:
    """The study's default step, unless half of the cases lack it, as those without kinematics may."""
    query = """
        with recorded as (
            select distinct case_id, procedure, step
            from fct_physiology_windows join (select case_id, procedure from dim_cases) using (case_id)
            where $procedure::varchar is null or procedure = $procedure
        )
        select step from recorded
        where step in (
            select step from dim_steps where is_default and procedure is not distinct from recorded.procedure
        )
        group by step having count(*) > (select count(distinct case_id) from recorded) / 2
    """
    found = warehouse.execute(query, {"procedure": procedure}).fetchall()
    return found[0][0] if found else "whole_recording"


def _comparison(cohort: LabelledWindows, options: MultimodalOptions) -> StepComparison:
    if options.shuffle_labels:
        cohort = replace(
            cohort, labels=shuffled_labels(cohort, options.seed), label=f"{cohort.label} (shuffled)"
        )
        cohort.notes.append("The labels were shuffled, so every score should be at chance.")
    validation = surgeon_holdouts(cohort.surgeons, cohort.labels, TEST_SHARE, options.repeats, options.seed)
    available, asked = candidate_inputs(cohort, options.window_s), set(options.inputs)
    inputs = [each for each in available if each.name in asked]
    if len(inputs) < len(asked) < len(INPUT_NAMES):
        absent = sorted(asked - {each.name for each in inputs})
        cohort.notes.append(f"The study does not have the inputs {', '.join(absent)}.")
    if not (models := make_models(cohort, inputs, validation, options.seed, options.network)):
        names = ", ".join(each.name for each in available) or "none"
        raise OpihouseError(
            f"Nothing can be trained on {cohort.step}. Its inputs: {names}. {' '.join(cohort.notes)}"
        )
    print(printout.introduction(cohort, validation.folds[0], options.window_s), flush=True)
    return StepComparison(cohort, validation, models)


def _plan(
    comparisons: list[StepComparison], options: MultimodalOptions, checkpoints: Checkpoints, deadline: float
) -> SearchPlan:
    """Time this machine and size the search. A resumed run keeps the plan that its saved fits belong to."""
    workloads, baselines_s, plan = [], 0.0, options.plan or budget.FULL_GRID
    for each in comparisons:
        cohort, fold = each.cohort, each.validation.folds[0]
        for learner in each.learners(options.seed, plan, checkpoints):
            if learner.model.name == NETWORK:
                dataset = learner.model.dataset
                inner = inner_folds(cohort, fold, options.seed, 0)[0].among(dataset.rows)
                workloads.append(budget.measure(dataset.source, len(cohort.classes), inner, plan.first))
            else:
                _ = learner.model.features  # computed once, so not part of a repeat's time
                baselines_s += options.repeats * budget.seconds(partial(learner, fold, 0))
    left_s = deadline - time.perf_counter() - baselines_s
    if not options.plan and options.search == "halving":
        richest = asdict(budget.richest_plan(workloads, options.repeats, left_s))
        saved = checkpoints.once("plan", lambda: {"json": json.dumps(richest)})
        plan = SearchPlan(**json.loads(str(saved["json"])) | {"first": plan.first})
    networks_s = budget.estimate_s(plan, workloads, options.repeats)
    estimate = printout.estimate(
        networks_s + baselines_s, plan if workloads else None, options.minutes, networks_s > left_s
    )
    print(estimate, flush=True)
    return plan


def _run(
    study: Study,
    comparison: StepComparison,
    options: MultimodalOptions,
    plan: SearchPlan,
    checkpoints: Checkpoints,
) -> Row:
    cohort, validation, models = comparison
    learners = comparison.learners(options.seed, plan, checkpoints)
    experiments = [Experiment(**each.model.key, validation=validation, learner=each) for each in learners]
    # TensorFlow fills this machine's cores by itself.
    outcomes = cross_validate(cohort, experiments, cohort.step, in_turn=True)
    winners, chosen = [], []
    for fits in zip(*(outcome.fits for outcome in outcomes), strict=True):
        winners.append(at := choose(models, fits))
        chosen.append(fits[at]._replace(parameters=fits[at].parameters | models[at].key))
    headline = replace(outcomes[0], model=CHOSEN, feature_set=CHOSEN, fits=chosen)
    tables = result_tables(cohort.windows, [*outcomes, headline], options.window_s)

    tally = Counter(winners).most_common()
    kept = tally[0][0]
    if options.save == "network":
        networks = [at for at, model in enumerate(models) if model.name == NETWORK]
        kept = max(
            networks, key=lambda at: np.nansum([fit.details["inner_aucs"] for fit in outcomes[at].fits])
        )
    notes = [*cohort.notes, *printout.collapses(tables["scores"], options.repeats)]
    notes += filter(None, [budget.left_out(plan) if options.network else None])
    notes += printout.blind_choices([fit.details["inner_aucs"] for fit in chosen])
    if options.repeats < REPEATS_FOR_INTERVAL:
        notes.append(f"The headline has no interval, which takes {REPEATS_FOR_INTERVAL} repeats.")
    procedures = cohort.windows["procedure"].dropna().unique()
    wins = ", ".join(f"{printout.name_of(**models[at].key)} ({count})" for at, count in tally)
    run: Row = {
        "kind": "multimodal",
        "label": cohort.label,
        "procedure": procedures[0] if len(procedures) == 1 else None,
        "step": cohort.step,
        "profile": cohort.profile,
        "headline_reason": f"Each repeat chose among {len(models)} models by inner-fold AUC alone: {wins}.",
        "notes": notes,
        "seed": options.seed,
        "options": asdict(replace(options, plan=plan))
        | {"saved_model": models[kept].name, "saved_inputs": asdict(models[kept].dataset.inputs)},
    }
    saved = None if options.shuffle_labels else learners[kept](everyone(cohort), options.repeats).details
    return {"run_id": store_run(study, cohort, run, tables | {"inputs": cohort.inputs}, saved)}
