"""The 50 Hz set: dry-lab anastomoses with instruments, events, simulated annotators and simulated raters."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from opihouse.demo.motion import Phase, Style, simulate_events, simulate_recording
from opihouse.demo.study_files import StudyFiles, drop_out
from opihouse.demo.surgeons import Surgeon

RATE_HZ = 50
FIRST_DAY = date(2024, 1, 8)
SURGEONS_PER_GROUP = 6
SESSIONS = 2
STITCHES = 6
# Each step's share of the time, its reach and twist factors, and how unclear its boundaries are (s).
STEPS = {
    "preparation": (2.6, 1.2, 0.6, 1.2),
    "needle_entry": (1.2, 0.5, 0.9, 0.6),
    "needle_driving": (1.5, 0.9, 1.7, 0.6),
    "knot_tying": (5.0, 1.3, 1.2, 1.5),
    "suturing": (0, 0, 0, 1.0),
}
# How late each marks starts and stops, in units of the step's unclearness.
ANNOTATOR_BIAS = {"sim_annotator_1": (0, 0), "sim_annotator_2": (0.9, 0.5), "sim_annotator_3": (-0.6, 0.7)}
WILD_MISS = ("D07", "sim_annotator_3", "knot_tying")
WILD_MISS_S = 30
RATER_LENIENCY = {"sim_rater_1": 0.0, "sim_rater_2": 0.3, "sim_rater_3": -0.25}
SCALES = {
    "race": (
        "needle_positioning",
        "needle_entry",
        "needle_driving",
        "suture_placement",
        "tissue_approximation",
        "knot_tying",
    ),
    "gears": (
        "depth_perception",
        "bimanual_dexterity",
        "efficiency",
        "force_sensitivity",
        "autonomy",
        "robotic_control",
    ),
}
# The track and the samples lost. All but the last are short enough to be bridged.
DROPOUTS = {"D03": ("left", 3), "D10": ("tool_right", 6), "D16": ("right", 9), "D21": ("tool_left", 150)}


class Step(NamedTuple):
    name: str
    start_s: float
    stop_s: float


def add_dry_lab(rng: np.random.Generator, surgeons: list[Surgeon], files: StudyFiles) -> None:
    taking_part = [
        surgeon
        for expertise in ("proctor", "non-proctor")
        for surgeon in [s for s in surgeons if s.expertise == expertise][:SURGEONS_PER_GROUP]
    ]
    schedule = [
        (taking_part[index], session)
        for session in range(SESSIONS)
        for index in rng.permutation(len(taking_part))
    ]
    for index, (surgeon, session) in enumerate(schedule):
        case_id = f"D{index + 1:02}"
        style = surgeon.style_at(rng, surgeon.case_count + session)
        files.add_row(
            "cases",
            case_id=case_id,
            surgeon_id=surgeon.surgeon_id,
            procedure="dry_lab_anastomosis",
            platform="simulated_50hz",
            performed_on=FIRST_DAY + timedelta(weeks=index),
        )
        duration_s = round(240 + 120 * rng.beta(1 + 8 * (1 - style.skill), 1 + 8 * style.skill))
        steps = _plan_steps(rng, duration_s)
        _add_recording(rng, case_id, style, steps, duration_s, files)
        steps.insert(1, Step("suturing", steps[1].start_s - 1, steps[-2].stop_s + 1))
        _add_annotations(rng, case_id, steps, duration_s, files)
        _add_ratings(rng, case_id, style.skill, files)


def _plan_steps(rng: np.random.Generator, duration_s: float) -> list[Step]:
    """The steps as they truly happen, with a short lull before each and at the end."""
    names = ["preparation", *["needle_entry", "needle_driving"] * STITCHES, "knot_tying"]
    shares = [0.4]
    for name in names:
        # Driving begins the moment that the needle has entered.
        shares += [STEPS[name][0], 0 if name == "needle_entry" else 0.4]
    edges = np.cumsum(np.array(shares) * rng.lognormal(0, 0.2, len(shares)))
    edges *= duration_s / edges[-1]
    return [Step(name, *edges[2 * index : 2 * index + 2]) for index, name in enumerate(names)]


def _add_recording(
    rng: np.random.Generator,
    case_id: str,
    style: Style,
    steps: list[Step],
    duration_s: int,
    files: StudyFiles,
) -> None:
    events = simulate_events(rng, duration_s, style)
    phases = [Phase(step.start_s, *STEPS[step.name][1:3]) for step in steps]
    columns = simulate_recording(rng, duration_s, RATE_HZ, style, phases=phases, events=events)
    if case_id in DROPOUTS:
        drop_out(rng, columns, *DROPOUTS[case_id])
    files.write_recording(case_id, columns)
    for time_s, event in sorted((time_s, event) for event, times in events.items() for time_s in times):
        files.add_row("events", case_id=case_id, time_s=round(time_s, 2), event=event)


def _add_annotations(
    rng: np.random.Generator, case_id: str, steps: list[Step], duration_s: float, files: StudyFiles
) -> None:
    for annotator_id, bias in ANNOTATOR_BIAS.items():
        for name, *edges_s in steps:
            start_s, stop_s = np.clip(edges_s + STEPS[name][3] * rng.normal(bias, 1), 0, duration_s)
            if (case_id, annotator_id, name) == WILD_MISS:
                start_s -= WILD_MISS_S
            files.add_row(
                "annotations",
                case_id=case_id,
                step=name,
                start_s=round(start_s, 1),
                stop_s=round(max(stop_s, start_s + 1), 1),
                annotator_id=annotator_id,
            )


def _add_ratings(rng: np.random.Generator, case_id: str, skill: float, files: StudyFiles) -> None:
    for scale, domains in SCALES.items():
        for domain in domains:
            merit = 0.6 + 4.4 * skill + rng.normal(0, 0.3)
            for rater_id, leniency in RATER_LENIENCY.items():
                score = int(np.clip(round(merit + rng.normal(leniency, 0.4)), 1, 5))
                files.add_row(
                    "ratings", case_id=case_id, scale=scale, domain=domain, score=score, rater_id=rater_id
                )
