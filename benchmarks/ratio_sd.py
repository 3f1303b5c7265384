"""The boundary SDs of ratios against plain Monte Carlo, on awkward simulated steps or on a study's own.

The draws share the tally's gains with the product and nothing else. A ratio counts as checked if they give
its SD to a standard error of 1%; one that rests on rarer draws cannot be checked in this way.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from opihouse.demo.motion import simulate_recording
from opihouse.settings import Settings
from opihouse_udfs.conventions import MOTIONLESS_MM
from opihouse_udfs.gaps import usual_interval_s
from opihouse_udfs.opis.case_tally import EventLog, tally_case
from opihouse_udfs.opis.evaluator import Evaluator, GapRules, is_short
from opihouse_udfs.opis.formulas import Formula, built_in_formulas
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.spans import Span, merge
from opihouse_udfs.opis.tally import DURATION, Tally
from opihouse_udfs.traces import Columns

GAPS = GapRules(**Settings().gaps.model_dump())
MOVEMENTS = MovementRules(**Settings().opis.movements.model_dump())
RATIOS = (
    "dominant_path_ratio",
    "energy_use_per_min",
    "hand_clutch_per_min",
    "hand_mean_speed_mm_s",
    "left_hand_mean_speed_mm_s",
    "left_hand_economy_of_motion",
)
OWN_RATIOS = (
    Formula("idle_ratio", "left_hand_idle_time_s", DURATION),
    Formula("path_per_movement_ratio", "hand_path_length_mm", "hand_movements"),
    Formula("moving_to_idle_ratio", "right_hand_moving_time_s", "right_hand_idle_time_s"),
    Formula("energy_per_metre_ratio", "energy_use_count", "left_hand_path_length_mm", 1000),
    Formula("energy_per_clutch_ratio", "energy_use_count", "hand_clutch_count"),
)
MOST_CHECK_ERROR = 0.01
Case = tuple[Columns, dict[str, np.ndarray], list[list[Span]]]


class PlainDraws:
    """A step's hard values under independent normal draws of its boundaries."""

    def __init__(self, tally: Tally, instances: Sequence[Span], count: int, seed: int = 1) -> None:
        self.tally = tally
        spans, rng = np.array(merge(instances), float), np.random.default_rng(seed)
        starts_s, stops_s = (
            rng.normal(spans[:, end], spans[:, end + 2], (count, len(spans))) for end in (0, 1)
        )
        order = starts_s.argsort(axis=1)
        starts_s, stops_s = (np.take_along_axis(times_s, order, 1).T for times_s in (starts_s, stops_s))
        self.pieces, covered_s = [], np.full(count, -np.inf)
        for start_s, stop_s in zip(starts_s, stops_s, strict=True):
            from_s = np.maximum(start_s, covered_s)
            covered_s = np.maximum(from_s, stop_s)
            self.pieces.append((from_s, covered_s))
        self.totals: dict[int, np.ndarray] = {}

    def total(self, row: int) -> np.ndarray:
        if row not in self.totals:
            gained = self._until(row, np.array(self.pieces))
            self.totals[row] = (gained[:, 1] - gained[:, 0]).sum(axis=0)
        return self.totals[row]

    def values(self, formula: Formula) -> np.ndarray:
        """A total in each draw, or a ratio in each draw that has a denominator."""
        above = formula.scale * self.total(self.tally.rows[formula.numerator])
        if not formula.denominator:
            return above
        below = self.total(self.tally.rows[formula.denominator])
        if formula.denominator == DURATION and formula.numerator in self.tally.unobserved_rows:
            below = below - self.total(self.tally.unobserved_rows[formula.numerator])
        is_defined = below > (MOTIONLESS_MM if formula.denominator.endswith("_mm") else 1e-9)
        return above[is_defined] / below[is_defined]

    def _until(self, row: int, times_s: np.ndarray) -> np.ndarray:
        if row == self.tally.rows[DURATION]:
            return times_s.clip(self.tally.first_s, self.tally.last_s)
        [series] = [each for each in self.tally.series if each.rows.start <= row < each.rows.stop]
        running = np.append(0, series.gains[row - series.rows.start].cumsum())
        if series.width_s:
            return np.interp(
                times_s, np.linspace(self.tally.first_s, self.tally.last_s, len(running)), running
            )
        return running[series.at_s.searchsorted(times_s)]


def sd_error(values: np.ndarray) -> float:
    """The standard error of the values' SD, whatever their distribution."""
    return float(np.square(values - values.mean()).std() / len(values) ** 0.5 / (2 * values.std()))


def compare(case: Case, draw_count: int) -> Iterator[dict[str, Any]]:
    """A row for each ratio that has an expected value on a step that is not short."""
    columns, events, steps = case
    tally = tally_case(columns, usual_interval_s(columns["time_s"]), EventLog(events), GAPS, MOVEMENTS)
    formulas = [each for each in built_in_formulas(columns, events, "right") if each.name in RATIOS]
    formulas += OWN_RATIOS
    evaluator = Evaluator(tally, formulas, GAPS)
    for instances in steps:
        if is_short(merge(instances)):
            continue
        draws = PlainDraws(tally, instances, draw_count)
        for formula, (hard, expected, sd, _) in zip(formulas, evaluator.step(instances)[-1].T, strict=True):
            if np.isnan(expected):
                continue
            row = {"opi": formula.name, "instances": instances, "sd": sd}
            values = draws.values(formula)
            drawn_sd = values.std()
            if drawn_sd > 1e-9 * abs(hard) and sd_error(values) <= MOST_CHECK_ERROR * drawn_sd:
                row["error_pct"] = 100 * abs(sd / drawn_sd - 1)
            if sd > 0:
                row |= {f"within_{k}_sd_pct": 100 * np.mean(np.abs(values - hard) <= k * sd) for k in (1, 2)}
            yield row


def simulated_case(seed: int) -> Case:
    """Unequal sigmas, edges, crowds, bursts, a tracker's jump, a parked hand and a gap, at random."""
    rng, duration_s = np.random.default_rng(seed), 300
    columns = simulate_recording(rng, duration_s, rng.choice([1, 10, 30, 50, 200]))
    time_s = columns["time_s"]
    steps = [_random_step(rng, time_s[-1]) for _ in range(4)]
    boundaries = np.array([boundary for step in steps for span in step for boundary in span.boundaries])

    def near_a_boundary() -> float:
        at_s, sigma_s = rng.choice(boundaries)
        return float(at_s + sigma_s * rng.uniform(-3, 3))

    events = {
        name: np.concatenate(
            [rng.uniform(0, duration_s, count)]
            + [rng.normal(near_a_boundary(), 0.2, rng.integers(1, 20)) for _ in range(3)]
        ).clip(0, time_s[-1])
        for name, count in (("energy_use", 100), ("hand_clutch", 15))
    }
    parked_s, gap_s = near_a_boundary(), near_a_boundary()
    held = np.arange(len(time_s))
    first, stop = time_s.searchsorted(sorted([parked_s, parked_s + rng.uniform(-40, 40)]))
    held[first:stop] = first
    for name in ("left_x_mm", "left_y_mm", "left_z_mm"):
        columns[name] = columns[name][held]
    columns["right_x_mm"] = columns["right_x_mm"] + 100 * (time_s > near_a_boundary())
    columns["left_y_mm"][(time_s > gap_s) & (time_s < gap_s + 2)] = np.nan
    return columns, events, steps


def _random_step(rng: np.random.Generator, last_s: float) -> list[Span]:
    sigma_s, spans = rng.choice([0.1, 0.5, 1, 2, 4]), []
    start_s = rng.choice([0, sigma_s, rng.uniform(0, 100)], p=[0.15, 0.15, 0.7])
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        stop_s = min(start_s + sigma_s * np.exp(rng.uniform(np.log(4), np.log(60))), last_s)
        sigmas_s = sigma_s * rng.choice([1, 1, 0.3], 2) * [start_s > 0, stop_s < last_s]
        spans.append(Span(start_s, stop_s, *sigmas_s))
        if (start_s := stop_s + sigma_s * rng.choice([0.3, 2, 15])) >= last_s:
            break
    return spans


def study_cases(study: Path, prefix: str, sigma_s: float) -> Iterator[Case]:
    """Each instance and step of a study into which JIGSAWS was imported."""
    for case_id, marks in pd.read_csv(study / "imported/annotations.csv").groupby("case_id"):
        if str(case_id).startswith(prefix):
            samples = pd.read_csv(study / "kinematics" / f"{case_id}.csv")
            first_s, last_s = samples["time_s"].iloc[[0, -1]]
            steps = [
                [
                    Span(start_s, stop_s, sigma_s * (start_s > first_s), sigma_s * (stop_s < last_s))
                    for start_s, stop_s in rows[["start_s", "stop_s"]].to_numpy()
                ]
                for _, rows in marks.groupby("step")
            ]
            steps += [[span] for step in steps if len(step) > 1 for span in step]
            yield {str(name): samples[name].to_numpy(float) for name in samples}, {}, steps


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    return (
        pd.concat([rows, rows.assign(opi="all")])
        .groupby("opi")
        .agg(
            ratios=("sd", "size"),
            given_pct=("sd", lambda sds: 100 * sds.notna().mean()),
            checked=("error_pct", "count"),
            median_error_pct=("error_pct", "median"),
            largest_error_pct=("error_pct", "max"),
            over_5_pct=("error_pct", lambda errors: (errors > 5).sum()),
            within_1_sd_pct=("within_1_sd_pct", "mean"),
            within_2_sd_pct=("within_2_sd_pct", "mean"),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", type=Path, help="by default, simulated cases")
    parser.add_argument("--prefix", default="", help="of the study's case ids")
    parser.add_argument("--sigma", type=float, default=2.0, help="of the study's boundaries, in s")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1100), help="of the simulated cases")
    parser.add_argument("--draws", type=int, default=200_000)
    options = parser.parse_args()
    cases = (
        study_cases(options.study, options.prefix, options.sigma)
        if options.study
        else map(simulated_case, range(*options.seeds))
    )
    rows = pd.DataFrame([row for case in cases for row in compare(case, options.draws)])
    print(summarise(rows).round(1).to_string())


if __name__ == "__main__":
    main()
