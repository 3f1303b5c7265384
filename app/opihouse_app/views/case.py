"""What happened in this case?"""

import math

import streamlit as st

from opihouse_app import choices, figures, metric_controls, ui, wording
from opihouse_app.queries import catalogue, holds
from opihouse_app.views import timeline, trajectories
from opihouse_app.warehouse import Row, Warehouse, defined, distinct, having

SEGMENT_KEY = ("case_id", "step", "start_s", "stop_s")
OPI_COLUMNS = {
    "label": "Indicator",
    "unit": "Unit",
    "expected_value": "Expected",
    "hard_value": "Hard",
    "boundary_sd": "Boundary SD",
    "observed_fraction": "Share observed",
}


def show(warehouse: Warehouse) -> None:
    cases = {row["case_id"]: row for row in warehouse.rows("from dim_cases order by case_id")}
    ui.require(cases, metric_controls.NO_METRICS)
    if (asked := st.query_params.get("case")) not in (None, *cases):
        ui.note(f"This study has no case {asked}, so another is shown.", "warning")
    columns = st.columns(4)
    usable = next((key for key, case in cases.items() if not case["left_out_reason"]), None)
    labels = {key: wording.case_name(case) for key, case in cases.items()}
    case_id = choices.one(
        "Case", "case", labels, usable, resets=["instance", "time", "beside"], at=columns[0]
    )
    case = cases[case_id]
    segments = sorted(warehouse.table("fct_segments", case_id=case_id), key=lambda row: row["start_s"])
    reason = case["left_out_reason"] or "This case has no recording and no annotated step."
    ui.require(segments, f"{reason} The Data page has the details.", "warning")
    default = catalogue.default_step(warehouse, case["procedure"], distinct(segments, "step"))
    whole_first = sorted(segments, key=lambda row: row["step"] != catalogue.WHOLE)
    instances = choices.narrow(
        whole_first, "Step", "step", default=default, resets=["instance", "time"], at=columns[1]
    )
    [segment] = choices.narrow(
        instances, "Instance", "instance", _described, ["instance_number"], resets=["time"], at=columns[2]
    )
    profiles = warehouse.rows(
        "from dim_profiles where profile in (select profile from fct_kinematic_features where case_id = ?) "
        "order by rate_hz desc",
        case_id,
    )
    profile = metric_controls.choose_profile(warehouse, profiles, columns[3]) if profiles else None
    recording = next(iter(warehouse.table("fct_recordings", case_id=case_id)), None)
    _facts(case, recording)
    for hold in having(holds.holds(warehouse), case_id=case_id):
        ui.note(holds.in_words(hold), "warning")

    sections = {"Timeline": lambda: _timeline(warehouse, segments, segment, profile)}
    if recording:
        tracks = recording["tracks"]
        sections["Trajectories"] = lambda: trajectories.show(
            warehouse, case, segment, tracks, _window(segments, segment)
        )
    if warehouse.table("fct_step_opis", case_id=case_id, step=segment["step"], opi="duration_s"):
        sections["OPIs"] = lambda: _opis(warehouse, segment)
    if profile:
        sections["Motion features"] = lambda: _features(warehouse, segment, profile["profile"])
    choices.tabs(sections)


def _described(segment: Row) -> str:
    place = f"{segment['instance_number']} of {segment['instances']}"
    return f"{place}: {segment['start_s']:,.0f} to {segment['stop_s']:,.0f} s"


def _facts(case: Row, recording: Row | None) -> None:
    facts = {
        "Surgeon": case["surgeon_id"],
        "Expertise": case["expertise"],
        "Procedure": case["procedure"] and wording.words(case["procedure"]),
        "Date": case["performed_on"],
        "Platform": case["platform"],
    }
    if recording:
        minutes = (recording["last_s"] - recording["first_s"]) / 60
        facts["Recording"] = f"{wording.number(minutes)} min at {recording['rate_hz']:.3g} Hz"
    ui.facts({name: str(value) for name, value in facts.items() if value is not None})
    if case["left_out_reason"]:
        ui.note(f"This case has no kinematic results. {case['left_out_reason']}")


def _window(segments: list[Row], segment: Row) -> tuple[float, float]:
    first_s = float(math.floor(min(row["start_s"] for row in segments)))
    last_s = float(math.ceil(max(row["stop_s"] for row in segments)))
    own = (segment["start_s"], segment["stop_s"])
    with st.container(key="time_range"):
        return choices.span("Time range (s)", "time", first_s, last_s, float, own, step=0.1, format="%.1f")


def _timeline(warehouse: Warehouse, segments: list[Row], segment: Row, profile: Row | None) -> None:
    start_s, stop_s = _window(segments, segment)
    if (start_s, stop_s) == (segment["start_s"], segment["stop_s"]):
        # Room for the doubt about each boundary.
        start_s, stop_s = start_s - 3 * segment["start_sigma_s"], stop_s + 3 * segment["stop_sigma_s"]
    has_lines = profile or distinct(segments, "step") != [catalogue.WHOLE]
    ui.require(has_lines, "There are no steps or speeds to draw. Steps come from `annotations.csv`.")
    timeline.draw(warehouse, segments, segment, profile, (start_s, max(stop_s, start_s + 1)))
    if profile:
        ui.caption(
            f"The bar on the axis marks where a hand is mostly below {profile['dwell_speed_mm_s']:g} mm/s. "
            "Peaks are those of the chosen step. A long trace is thinned, keeping its highest and lowest "
            "values and the highest of close peaks; a break in it is a gap."
        )


def _opis(warehouse: Warehouse, segment: Row) -> None:
    is_total = segment["instances"] > 1 and choices.switch("Total over every instance of the step", "total")
    if is_total:
        rows = warehouse.table("fct_step_opis", case_id=segment["case_id"], step=segment["step"])
    else:
        rows = warehouse.table("fct_opis", **{key: segment[key] for key in SEGMENT_KEY})
    rows = sorted(
        catalogue.labelled(warehouse, rows, "opi"), key=lambda row: (row["hard_value"] is None, row["label"])
    )
    if any(row["is_short"] for row in rows):
        ui.note(
            "This step is short against the doubt about its boundaries, so its values are rough.", "warning"
        )
    uncertain = [
        row
        for row in defined(rows, "expected_value", "hard_value", "boundary_sd")
        if row["expected_value"] > 0 and row["boundary_sd"] > 0
    ]
    table, chart = st.columns([6, 5], gap="large") if uncertain else (st.container(), None)
    with table:
        ui.heading(
            "Objective performance indicators",
            "The hard value trusts the annotated boundaries. The expected one weights each moment by the "
            "probability that it is in the step.",
        )
        ui.table(rows, "OPIs", OPI_COLUMNS)
    if chart is None:
        return
    estimates = []
    uncertain.sort(key=lambda row: -row["boundary_sd"] / row["expected_value"])
    for row in uncertain[: ui.MOST_ROWS_IN_SIGHT]:
        hard, sd = (100 * row[column] / row["expected_value"] for column in ("hard_value", "boundary_sd"))
        estimates.append(figures.give_or_take(row["label"], hard, sd))
    with chart:
        ui.heading(
            "Those that depend most on the boundaries", "The hard value, give or take one boundary SD."
        )
        figures.forest(estimates, "OPI uncertainty", "Percent of the expected value", (100, "Expected"))


def _features(warehouse: Warehouse, segment: Row, profile: str) -> None:
    key = {column: segment[column] for column in SEGMENT_KEY} | {"profile": profile}
    for excluded in warehouse.table("fct_feature_exclusions", **key):
        ui.note(f"This instance has no features in this profile. {excluded['reason']}")
    metrics = catalogue.metrics(warehouse)
    for features in warehouse.table("fct_kinematic_features", **key):
        ui.caption(f"Both hands were observed for {features['observed_fraction']:.1%} of this instance.")
        rows = [
            {
                "metric": metric["label"],
                "value": features[name],
                "unit": metric["unit"],
                "definition": metric["definition"],
            }
            for name, metric in metrics.items()
            if name in features and metric["kind"] not in catalogue.OWN_KINDS
        ]
        ui.table(rows, "Motion features")
