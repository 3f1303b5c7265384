"""`opihouse train multimodal`: plans the work, runs it, and writes one run for each step."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from duckdb import DuckDBPyConnection
from filelock import FileLock, Timeout

from opihouse.api import connect, rebuild_if_outdated
from opihouse.errors import OpihouseError
from opihouse.jobs import run_jobs
from opihouse.model_runs import Row, write_model_run
from opihouse.privacy import keep_private
from opihouse.progress import with_progress
from opihouse.results import new_run
from opihouse.study import Study
from opihouse_ml.multimodal import budget, report
from opihouse_ml.multimodal.checkpoints import Checkpoints, fingerprint
from opihouse_ml.multimodal.cohort import RACE, Cohort, load_cohort, shuffled_labels
from opihouse_ml.multimodal.learners import NEEDS_EXTRA, NETWORK, Learner, Outcome, Split, has_tensorflow
from opihouse_ml.multimodal.protocol import INPUT_NAMES, candidate_inputs, choose, make_learners, make_splits
from opihouse_ml.multimodal.scoring import MODEL_FILE
from opihouse_ml.multimodal.search import Plan
from opihouse_ml.multimodal.tables import CHOSEN, REPEATS_FOR_INTERVAL, run_tables
from opihouse_ml.skill.scope import WHOLE

SUBTASKS = ("needle_entry", "needle_driving")


@dataclass(frozen=True)
class Options:
    label: str | None = None
    step: str | None = None
    procedure: str | None = None
    inputs: tuple[str, ...] = INPUT_NAMES
    window_s: float = 5.0
    repeats: int = 10
    network: bool = True
    search: Literal["halving", "grid"] = "halving"
    minutes: float = 30.0
    plan: Plan | None = None  # in place of the one that the budget would choose
    save: Literal["best", "network"] = "best"
    shuffle_labels: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Task:
    """One step's comparison, which becomes one run."""

    label: str
    step: str
    cohort: Cohort
    splits: list[Split]
    learners: list[Learner]

    @property
    def identity(self) -> object:
        """Changes with anything that would change a fit."""
        recordings = self.cohort.recordings
        stored = [list(rows.values()) for rows in (recordings.eeg, recordings.gaze)]
        tables = recordings.windows.to_csv(), recordings.kinematics.to_csv(), self.cohort.labels.tolist()
        return stored, tables, [learner.dataset.inputs for learner in self.learners]


def train(
    study: Study, options: Options, *, estimate_only: bool = False, say: Callable[[str], object] = print
) -> list[str]:
    """Return the ids of the runs. They reach the warehouse with the next build."""
    if options.network and not has_tensorflow():
        raise OpihouseError(f"{NEEDS_EXTRA} --no-network trains the baselines without it.")
    started = time.perf_counter()
    tasks = _make_tasks(study, options, say)
    study.results.mkdir(exist_ok=True)
    keep_private(study, study.results)
    folder = study.results / f".multimodal-{fingerprint(options, [task.identity for task in tasks])}"
    try:
        lock = FileLock(study.state / f"{folder.name}.lock").acquire(timeout=0)
    except Timeout:
        raise OpihouseError("The same training is already running on this study.") from None
    with lock:
        checkpoints = Checkpoints(folder)
        plan = _plan(tasks, options, checkpoints, started, say)
        if estimate_only:
            if not checkpoints.resumed:
                checkpoints.clear()
            return []
        run_ids = []
        for task in tasks:
            done = checkpoints.once(task.step, partial(_run, study, task, options, plan, checkpoints))
            run_ids.append(str(done["run_id"]))
            say(report.results(study, run_ids[-1]))
        checkpoints.clear()
    return run_ids


def _label_and_steps(warehouse: DuckDBPyConnection, options: Options) -> tuple[str, list[str]]:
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
    found = warehouse.execute(query, {"procedure": procedure}).fetchone()
    return found[0] if found else WHOLE


def _make_tasks(study: Study, options: Options, say: Callable[[str], object]) -> list[Task]:
    rebuild_if_outdated(study.root)
    with connect(study.root) as warehouse:
        label, steps = _label_and_steps(warehouse, options)
        cohorts = [
            load_cohort(study, warehouse, label, step, options.window_s, options.procedure) for step in steps
        ]
    tasks = []
    for step, cohort in zip(steps, cohorts, strict=True):
        if options.shuffle_labels:
            cohort = replace(cohort, labels=shuffled_labels(cohort, options.seed))
            cohort.notes.append("The labels were shuffled, so every score should be at chance.")
        splits = make_splits(cohort.people, cohort.labels, options.repeats, options.seed)
        available = candidate_inputs(cohort, options.window_s)
        inputs = [each for each in available if each.name in options.inputs]
        if len(inputs) < len(set(options.inputs)) < len(INPUT_NAMES):
            absent = sorted(set(options.inputs) - {each.name for each in inputs})
            cohort.notes.append(f"The study does not have the inputs {', '.join(absent)}.")
        if not (learners := make_learners(cohort, inputs, splits, options.network)):
            names = ", ".join(each.name for each in available) or "none"
            raise OpihouseError(
                f"Nothing can be trained on {step}. Its inputs: {names}. {' '.join(cohort.notes)}"
            )
        tasks.append(Task(cohort.label, step, cohort, splits, learners))
        say(report.introduction(label, step, cohort, splits[0], options.window_s))
    return tasks


def _plan(
    tasks: list[Task],
    options: Options,
    checkpoints: Checkpoints,
    started: float,
    say: Callable[[str], object],
) -> Plan:
    """Time this machine and size the search. A resumed run keeps the plan that its saved fits belong to."""
    workloads, baselines_s, probe = [], 0.0, (options.plan or budget.FULL_GRID).first
    for task in tasks:
        for learner in task.learners:
            split = task.splits[0]
            if learner.model == NETWORK:
                train_rows, validation_rows = split.among(learner.dataset.rows).inner[0]
                classes = len(task.cohort.classes)
                workloads.append(
                    budget.measure(
                        learner.dataset.source, classes, len(train_rows), len(validation_rows), probe
                    )
                )
            else:
                _ = learner.features  # computed once, so not part of a repeat's time
                first = partial(
                    learner.run, task.cohort.labels, split, budget.FULL_GRID, checkpoints.of(task.step)
                )
                baselines_s += options.repeats * budget.seconds(first)
    left_s = 60 * options.minutes - (time.perf_counter() - started) - baselines_s
    plan = options.plan or (
        budget.FULL_GRID
        if options.search == "grid"
        else budget.richest_plan(workloads, options.repeats, left_s)
    )
    saved = checkpoints.once("plan", lambda: {"json": json.dumps(asdict(plan))})
    plan = Plan(**json.loads(str(saved["json"])) | {"first": probe})
    networks_s = budget.estimate_s(plan, workloads, options.repeats)
    say(
        report.estimate(
            networks_s + baselines_s,
            plan if workloads else None,
            options.minutes,
            networks_s > left_s,
            checkpoints.resumed,
        )
    )
    return plan


def _run_learner(labels: np.ndarray, plan: Plan, fits: Checkpoints, job: tuple[Learner, Split]) -> Outcome:
    learner, split = job
    return learner.run(labels, split, plan, fits)


def _run(study: Study, task: Task, options: Options, plan: Plan, checkpoints: Checkpoints) -> Row:
    cohort, learners, fits = task.cohort, task.learners, checkpoints.of(task.step)
    *splits, everyone = task.splits
    jobs = [(learner, split) for learner in learners for split in splits]
    # TensorFlow fills this machine's cores by itself.
    fitted = run_jobs(partial(_run_learner, cohort.labels, plan, fits), jobs, in_turn=True)
    in_order = iter(with_progress(fitted, len(jobs), task.step, "model"))
    outcomes = [[next(in_order) for _ in splits] for _ in learners]
    winners = [choose(learners, repeat) for repeat in zip(*outcomes, strict=True)]
    chosen = [
        replace(outcomes[at][repeat], parameters=outcomes[at][repeat].parameters | learners[at].key)
        for repeat, at in enumerate(winners)
    ]
    results = [
        *((learner.key, found) for learner, found in zip(learners, outcomes, strict=True)),
        (CHOSEN, chosen),
    ]
    tables = run_tables(cohort, splits, results, options.window_s)

    tally = Counter(winners).most_common()
    kept = learners[tally[0][0]]
    if options.save == "network":
        networks = [at for at, learner in enumerate(learners) if learner.model == NETWORK]
        kept = learners[max(networks, key=lambda at: np.nansum([found.inner_aucs for found in outcomes[at]]))]
    notes = [*cohort.notes, *report.collapses(tables["scores"], len(splits))]
    notes += filter(None, [budget.left_out(plan) if options.network else None])
    notes += report.blind_choices([outcome.inner_aucs for outcome in chosen])
    if len(splits) < REPEATS_FOR_INTERVAL:
        notes.append(f"The headline has no interval, which takes {REPEATS_FOR_INTERVAL} repeats.")
    procedures = cohort.windows["procedure"].dropna().unique()
    run: Row = {
        "kind": "multimodal",
        "label": f"{task.label} (shuffled)" if options.shuffle_labels else task.label,
        "task": "classification",
        "classes": cohort.classes,
        "positive_class": cohort.classes[1] if len(cohort.classes) == 2 else None,
        "procedure": procedures[0] if len(procedures) == 1 else None,
        "step": task.step,
        "profile": cohort.profile,
        "case_count": cohort.windows["case_id"].nunique(),
        "surgeon_count": cohort.windows["surgeon_id"].nunique(),
        "headline_reason": report.choice([(learners[at].key, count) for at, count in tally], len(learners)),
        "notes": notes,
        "seed": options.seed,
        "options": asdict(replace(options, plan=plan))
        | {"saved_model": kept.model, "saved_inputs": asdict(kept.dataset.inputs)},
    }
    saved = None if options.shuffle_labels else kept.run(cohort.labels, everyone, plan, fits).saved
    with new_run(study, "multimodal") as (run_id, folder):
        write_model_run(folder, run, tables | {"inputs": cohort.read})
        if saved:
            np.savez(folder / MODEL_FILE, **saved)
    return {"run_id": run_id}
