"""Chooses the warehouse's steps, and draws their boundaries again many times, case by case."""

import hashlib
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.api import connect
from opihouse.errors import OpihouseError
from opihouse.jobs import run_jobs
from opihouse.progress import with_progress
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study
from opihouse.validation.stored_runs import STEPS, ValidationOptions
from opihouse_udfs.conventions import PAPER_EVENTS
from opihouse_udfs.opis.boundary_study import PAPER_OPIS, DrawEvaluator, Draws
from opihouse_udfs.opis.case_tally import EventLog, tally_case
from opihouse_udfs.opis.evaluator import GapRules
from opihouse_udfs.opis.significance import COMPARISON
from opihouse_udfs.traces import read_columns

# Only an annotator's boundaries are drawn again. A total has a boundary SD only if it was observed, at its
# boundaries too.
CASES = """
with steps as (
    select
        case_id, step, start_s, stop_s,
        [start_sigma_source != 'recording_edge', stop_sigma_source != 'recording_edge'] as is_free,
        list(opi) as totals
    from fct_segments
    join fct_opis using (case_id, step, start_s, stop_s)
    where list_contains($totals, opi) and boundary_sd is not null and annotator_count > 0
        and (instances = 1 or $repeats) and stop_s - start_s > $min_duration_s
    group by all
    having list_contains(is_free, true)
),
cases as (select case_id, list(steps order by start_s, stop_s, step) as steps from steps group by case_id),
events as (select case_id, event, source, list(time_s) as times_s from fct_events group by all)

select
    case_id, traces.recording(case_id), 1 / rate_hz, steps,
    (select list((event, times_s)) from events where events.case_id = cases.case_id),
    (select list(event) from events where events.case_id = cases.case_id and source = 'pedal')
from cases
join fct_recordings using (case_id)
order by case_id
"""


class CaseJob(NamedTuple):
    case_id: str
    file: Path
    interval_s: float
    steps: list[dict[str, Any]]
    events: dict[str, list[float]]
    pedals: list[str]
    gaps: GapRules
    options: ValidationOptions


def draw_study(study: Study, options: ValidationOptions) -> pa.Table:
    """One row per step, OPI and pair of sigmas."""
    gaps = GapRules(**read_settings(study).gaps.model_dump())
    parameters = {
        "totals": [formula.numerator for formula in PAPER_OPIS],
        "repeats": options.repeats,
        "min_duration_s": options.min_duration_s,
    }
    with connect(study.root) as connection:
        cases = connection.execute(CASES, parameters).fetchall()
    jobs = [
        CaseJob(
            case_id, study.store / file, interval_s, steps, dict(events or ()), pedals or [], gaps, options
        )
        for case_id, file, interval_s, steps, events, pedals in cases
    ]
    if not jobs:
        raise OpihouseError(
            "No step can be validated. One must have instrument tracks or events, an annotated boundary "
            "inside its recording, and more than --min-duration. Without --repeats it must also occur once "
            "in its case."
        )
    if not all(job.file.exists() for job in jobs):
        raise OpihouseError("The warehouse's samples are no longer stored. Run `opihouse build` first.")
    return pa.concat_tables(with_progress(run_jobs(draw_case, jobs), len(jobs), "Drawing boundaries", "case"))


def draw_case(job: CaseJob, evaluator_type: type[DrawEvaluator] = DrawEvaluator) -> pa.Table:
    names = pq.read_schema(job.file).names
    poses = [name for name in names if name.startswith("tool_") and not name.endswith("_grip")]
    samples = read_columns(job.file, ["time_s", *poses])
    events = EventLog(
        {event: np.array(job.events.get(event, []), float) for event in PAPER_EVENTS}, job.pedals
    )
    evaluator = evaluator_type(tally_case(samples, job.interval_s, events, job.gaps, movements=None))
    keys, results = [], []
    for step in job.steps:
        key = job.case_id, step["step"], step["start_s"], step["stop_s"]
        formulas = [formula for formula in PAPER_OPIS if formula.numerator in step["totals"]]
        is_free = np.array(step["is_free"])
        # Each step has its own stream, so its result does not depend on which others are in the run.
        rng = np.random.default_rng([job.options.seed, *hashlib.sha256(repr(key).encode()).digest()])
        errors = rng.standard_normal((2, job.options.resamples)) * is_free[:, None]
        for true_s, assumed_s in product(job.options.sigmas_s, repeat=2):
            draws = Draws.around(key[2:], errors * true_s)
            results.append(evaluator.compare(formulas, draws, (assumed_s * is_free).tolist()))
            counts = job.options.resamples, int(draws.reversed.sum())
            keys += [(*key, formula.name, true_s, assumed_s, *counts) for formula in formulas]
    values = dict(zip(COMPARISON, np.concatenate(results, axis=1), strict=True))
    columns = [*zip(*keys, strict=True), *(pa.array(row, mask=~np.isfinite(row)) for row in values.values())]
    return pa.table(columns, schema=STEPS)
