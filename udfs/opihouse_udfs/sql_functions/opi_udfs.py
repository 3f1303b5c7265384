"""UDFs for OPIs and annotations."""

import json
from collections import defaultdict
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import scipy

from opihouse_udfs.conventions import PAPER_EVENTS
from opihouse_udfs.opis.case_tally import EventLog, tally_case, tally_unrecorded_case
from opihouse_udfs.opis.evaluator import VALUES, Evaluator, GapRules, is_short
from opihouse_udfs.opis.formulas import Formula, built_in_formulas
from opihouse_udfs.opis.matching import match_marks
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.significance import wilcoxon_p_value
from opihouse_udfs.opis.spans import Span, merge
from opihouse_udfs.sql_functions import MapJobs, SqlFunction
from opihouse_udfs.traces import read_columns

# A case without a recording has no interval_s, and its path is not read.
CASE = """struct(
    path varchar, interval_s double, active_start_s double, dominant_hand varchar, rules varchar,
    study_events varchar[], logged_events varchar[], pedals varchar[],
    events struct(event varchar, times_s double[])[],
    segments struct(step varchar, start_s double, stop_s double, start_sigma_s double, stop_sigma_s double)[]
)"""
# A step with one instance has one row for each OPI, which is both its segment's and its total's.
OPI_ROW = pa.struct(
    {
        "step": pa.string(),
        "start_s": pa.float64(),  # null for the total of several instances
        "stop_s": pa.float64(),
        "instances": pa.int32(),  # null for one of several instances
        "is_short": pa.bool_(),
        "opi": pa.string(),
        **dict.fromkeys(VALUES, pa.float64()),
    }
)
OPI_ROWS = f"struct({', '.join(f'{field.name} {field.type}' for field in OPI_ROW)})[]"


def case_opis(map_jobs: MapJobs, cases: pa.ChunkedArray) -> pa.Array:
    """Every OPI of each case's segments and step totals, from one reading of its samples."""
    return pa.concat_arrays(list(map_jobs(_case_rows, cases.to_pylist())))


def _case_rows(case: dict[str, Any]) -> pa.ListArray:
    rules = json.loads(case["rules"])
    gaps = GapRules(**rules["gaps"])
    times_s = {found["event"]: found["times_s"] for found in case["events"] or ()}
    logged = {event: np.array(times_s.get(event, []), float) for event in case["logged_events"]}
    events = EventLog(logged, case["pedals"])
    steps = defaultdict(list)
    for segment in case["segments"]:
        steps[segment["step"]].append(Span(*(segment[name] for name in Span._fields)))
    if case["interval_s"] is None:
        samples, tally = {}, tally_unrecorded_case(list(chain(*steps.values())), events)
    else:
        samples, movements = read_columns(case["path"]), MovementRules(**rules["movements"])
        tally = tally_case(samples, case["interval_s"], events, gaps, movements, case["active_start_s"])
    formulas = [*built_in_formulas(samples, {*PAPER_EVENTS, *case["study_events"]}, case["dominant_hand"])]
    formulas += [Formula(name, **ratio) for name, ratio in rules["ratios"].items()]
    formulas.sort(key=lambda formula: formula.name)
    evaluator = Evaluator(tally, formulas, gaps)

    rows = []
    parts: list[tuple[Any, ...]]
    for step, spans in steps.items():
        parts = [(step, *span[:2], 1 if len(spans) == 1 else None, is_short([span])) for span in spans]
        if len(spans) > 1:
            parts.append((step, None, None, len(spans), is_short(merge(spans))))
        for part, values in zip(parts, evaluator.step(spans), strict=True):
            by_formula = np.ma.masked_invalid(values.T).tolist()
            rows += [(*part, each.name, *found) for each, found in zip(formulas, by_formula, strict=True)]
    return pa.array([rows], pa.list_(OPI_ROW))


def step_probability(
    at_s: pa.ChunkedArray,
    start_s: pa.ChunkedArray,
    stop_s: pa.ChunkedArray,
    start_sigma_s: pa.ChunkedArray,
    stop_sigma_s: pa.ChunkedArray,
) -> pa.Array:
    """P(in the segment) at a time, given its start, stop and their sigmas. For analysts' own models."""
    at, start, stop, start_sigma, stop_sigma = (
        column.to_numpy() for column in (at_s, start_s, stop_s, start_sigma_s, stop_sigma_s)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        begun = np.where(start_sigma == 0, at >= start, scipy.special.ndtr((at - start) / start_sigma))
        going = np.where(stop_sigma == 0, at < stop, scipy.special.ndtr((stop - at) / stop_sigma))
    return pa.array(begun * going, mask=np.isnan(at + start + stop + start_sigma + stop_sigma))


def is_short_segment(
    start_s: pa.ChunkedArray,
    stop_s: pa.ChunkedArray,
    start_sigma_s: pa.ChunkedArray,
    stop_sigma_s: pa.ChunkedArray,
) -> pa.Array:
    """Whether each segment is too short for the blur of its boundaries."""
    columns = (column.to_pylist() for column in (start_s, stop_s, start_sigma_s, stop_sigma_s))
    return pa.array([is_short([span]) for span in map(Span, *columns)], pa.bool_())


def match_instances(marks: pa.ChunkedArray, slack_s: pa.ChunkedArray) -> pa.Array:
    """For each mark of one step in one case: its instance, and whether its annotator is the lead."""
    matched = []
    for found, slack in zip(marks.to_pylist(), slack_s.to_pylist(), strict=True):
        annotators = [mark["annotator"] for mark in found]
        numbers, lead = match_marks(annotators, [(mark["start_s"], mark["stop_s"]) for mark in found], slack)
        matched.append([(number, name == lead) for number, name in zip(numbers, annotators, strict=True)])
    return pa.array(matched, pa.list_(pa.struct({"match_number": pa.int32(), "is_lead": pa.bool_()})))


def signed_rank_p_value(differences: pa.ChunkedArray) -> pa.Array:
    return pa.array(
        [wilcoxon_p_value(row.values.drop_null().to_numpy()) for row in differences], pa.float64()
    )


FUNCTIONS = [
    SqlFunction(signed_rank_p_value, ["double[]"], "double"),
    SqlFunction(case_opis, [CASE], OPI_ROWS, maps_jobs=True),
    SqlFunction(is_short_segment, ["double"] * 4, "boolean"),
    SqlFunction(step_probability, ["double"] * 5, "double"),
    SqlFunction(
        match_instances,
        ["struct(annotator varchar, start_s double, stop_s double)[]", "double"],
        "struct(match_number integer, is_lead boolean)[]",
    ),
]
