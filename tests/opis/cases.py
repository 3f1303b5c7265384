"""A simulated case, and its OPIs without a build."""

import numpy as np
from scipy.spatial.transform import Rotation

from opihouse.settings import Settings
from opihouse_udfs.gaps import usual_interval_s
from opihouse_udfs.opis.case_tally import EventLog, tally_case
from opihouse_udfs.opis.evaluator import Evaluator, GapRules
from opihouse_udfs.opis.formulas import built_in_formulas
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.spans import Span
from tests.studies import recording, wander

GAPS = GapRules(**Settings().gaps.model_dump())
MOVEMENTS = MovementRules(**Settings().opis.movements.model_dump())


def simulate(duration_s=120, rate_hz=50):
    time_s = np.arange(duration_s * rate_hz + 1) / rate_hz
    effort = 1.3 + np.sin(time_s / 3)[:, None]
    tracks = ("left", "right", "tool_a", "tool_b", "camera")
    columns = recording(time_s, **{name: wander(time_s, seed) * effort for seed, name in enumerate(tracks)})
    quaternions = Rotation.from_rotvec(wander(time_s, 9) / 20).as_quat(scalar_first=True)
    columns |= {f"tool_a_q{part}": values.copy() for part, values in zip("wxyz", quaternions.T, strict=True)}
    return columns | {"tool_a_grip": 0.5 + 0.5 * np.sin(time_s)}


def tally(columns, events=None, pedals=(), active_start_s=None):
    log = EventLog({name: np.array(times, float) for name, times in (events or {}).items()}, pedals)
    return tally_case(columns, usual_interval_s(columns["time_s"]), log, GAPS, MOVEMENTS, active_start_s)


def opis(columns, *spans, events=None, pedals=(), dominant_hand="right", active_start_s=None):
    """By OPI, the (hard, expected, SD, observed) of the spans' total. Their sigmas default to 2 s."""
    formulas = list(built_in_formulas(columns, events or ["energy_use"], dominant_hand))
    evaluator = Evaluator(tally(columns, events, pedals, active_start_s), formulas, GAPS)
    values = evaluator.step([Span(*(*span, 2.0, 2.0)[:4]) for span in spans])[-1]
    return {formula.name: tuple(found) for formula, found in zip(formulas, values.T, strict=True)}


def whole(columns, **options):
    """By OPI, the hard value of the whole recording."""
    span = columns["time_s"][0], columns["time_s"][-1], 0, 0
    return {name: values[0] for name, values in opis(columns, span, **options).items()}
