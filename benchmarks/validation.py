"""The boundary-resampling study at the paper's size, against weighting each step's samples for each draw.

Both sides read the stored samples, resample and run the tests. The baseline runs on a sample of the cases.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from opihouse.demo.motion import simulate_recording
from opihouse.settings import Settings
from opihouse.validation.boundary_draws import CaseJob, draw_case
from opihouse.validation.stored_runs import ValidationOptions
from opihouse_udfs.conventions import PAPER_EVENTS
from opihouse_udfs.opis.boundary_study import PAPER_OPIS, DrawEvaluator, Draws
from opihouse_udfs.opis.evaluator import GapRules
from opihouse_udfs.opis.significance import COMPARISON
from opihouse_udfs.opis.tally import Tally
from opihouse_udfs.traces import write_columns

RATE_HZ = 50
STEPS_PER_CASE = 8
RECORDINGS = 4  # cases share these samples, but not their steps, events or draws
TAIL_SIGMAS = 7.5


class DirectDrawEvaluator(DrawEvaluator):
    """Weights the step's own samples, and no others, for each draw."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally

    def sums(self, draws: Draws, assumed_sigmas_s: Sequence[float]) -> np.ndarray:
        sums = np.zeros((2, self.tally.row_count, len(draws.starts_s)))
        start_sigma_s, stop_sigma_s = assumed_sigmas_s
        for draw, (start_s, stop_s) in enumerate(zip(*draws, strict=True)):
            reach_s = start_s - TAIL_SIGMAS * start_sigma_s, stop_s + TAIL_SIGMAS * stop_sigma_s
            for rows, at_s, gains, *_ in self.tally.series:
                first, start, stop, last = at_s.searchsorted((reach_s[0], start_s, stop_s, reach_s[1]))
                near_s = at_s[first:last]
                weights = ndtr((near_s - start_s) / start_sigma_s) * ndtr((stop_s - near_s) / stop_sigma_s)
                sums[0, rows, draw] = gains[:, start:stop].sum(axis=1)
                sums[1, rows, draw] = np.einsum("rt,t->r", gains[:, first:last], weights)
        return sums


def make_jobs(folder: Path, steps: int, mean_step_s: float) -> list[CaseJob]:
    rng = np.random.default_rng(0)
    duration_s = STEPS_PER_CASE * mean_step_s + 20
    files = [folder / f"{number}.parquet" for number in range(RECORDINGS)]
    for file in files:
        write_columns(file, simulate_recording(rng, duration_s, RATE_HZ))
    gaps = GapRules(**Settings().gaps.model_dump())
    totals = [formula.numerator for formula in PAPER_OPIS]
    jobs = []
    for number, first in enumerate(range(0, steps, STEPS_PER_CASE)):
        lengths_s = rng.dirichlet([2] * STEPS_PER_CASE) * STEPS_PER_CASE * mean_step_s
        cuts_s = 10 + np.append(0, lengths_s.cumsum())
        spans = [
            {
                "step": str(at),
                "start_s": cuts_s[at],
                "stop_s": cuts_s[at + 1],
                "is_free": [True, True],
                "totals": totals,
            }
            for at in range(min(STEPS_PER_CASE, steps - first))
        ]
        events = {event: rng.uniform(0, duration_s, int(duration_s / 30)).tolist() for event in PAPER_EVENTS}
        jobs.append(
            CaseJob(
                str(number),
                files[number % RECORDINGS],
                1 / RATE_HZ,
                spans,
                events,
                [],
                gaps,
                ValidationOptions(),
            )
        )
    return jobs


def timed(jobs: list[CaseJob], evaluator_type: type[DrawEvaluator]) -> tuple[pa.Table, float]:
    """The results, and the CPU seconds for each step."""
    began = time.process_time()
    results = pa.concat_tables(draw_case(job, evaluator_type) for job in jobs)
    return results, (time.process_time() - began) / sum(len(job.steps) for job in jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5408)
    parser.add_argument("--baseline-cases", type=int, default=8, help=f"of {STEPS_PER_CASE} steps each")
    parser.add_argument("--mean-step-s", type=float, default=300, help="the baseline's cost grows with this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        jobs = make_jobs(Path(folder), arguments.steps, arguments.mean_step_s)
        draw_case(jobs[0]._replace(options=replace(jobs[0].options, resamples=3)))  # imports
        fast, fast_s = timed(jobs, DrawEvaluator)
        direct, direct_s = timed(jobs[: arguments.baseline_cases], DirectDrawEvaluator)
    for name in COMPARISON:
        found, wanted = fast[name].to_numpy()[: len(direct)], direct[name].to_numpy()
        tolerance = 1e-4 if name.endswith("p_value") else 1e-9
        np.testing.assert_allclose(found, wanted, rtol=1e-8, atol=tolerance, err_msg=name)
    print(f"{arguments.steps} steps of {arguments.mean_step_s:g} s on average, 5 OPIs, 500 resamples, 50 Hz")
    print("| Method | Steps timed | CPU ms a step | CPU s for all steps |\n|---|---|---|---|")
    for name, results, each_s in (("Weighting each draw", direct, direct_s), ("opihouse", fast, fast_s)):
        count = len(results) // len(PAPER_OPIS)
        print(f"| {name} | {count} | {1000 * each_s:.1f} | {arguments.steps * each_s:.1f} |")
    print(f"{direct_s / fast_s:.0f} times faster, with the same results.")


if __name__ == "__main__":
    main()
