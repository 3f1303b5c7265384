"""Error rates and speed of the cohort statistics: `python -m benchmarks.cohort_statistics`."""

import os
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.comparison import compare_groups

COHORTS_PER_DESIGN = 20
SKEWED_GROUPINGS = ("rare outcome", "few cases per trainee")


def paper_like_cases(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Surgeons and groups of 98 cases. Two proctors have 18 and 14 of 68, and one other has 16 of 30."""

    def share_out(cases: int, surgeons: int) -> list[int]:
        return list(1 + rng.multinomial(cases - surgeons, rng.dirichlet(np.ones(surgeons))))

    proctors = int(rng.integers(5, 11))
    volumes = [18, 14, *share_out(36, proctors - 2), 16, *share_out(14, 15 - proctors)]
    surgeons = np.repeat(range(16), volumes)
    return surgeons, np.where(surgeons < proctors, "a_proctor", "b_other")


def simulated_comparisons(cohorts: int, style_sd: float, effect: float) -> pd.DataFrame:
    """A row per cohort. A case is its surgeon's style plus noise of SD 1; `effect` is the true Cohen's d."""
    rng, results = np.random.default_rng(0), []
    for _ in range(cohorts // COHORTS_PER_DESIGN):
        surgeons, groups = paper_like_cases(rng)
        values = rng.normal(0, style_sd, (16, COHORTS_PER_DESIGN))[surgeons]
        values += (
            rng.normal(size=values.shape) + effect * np.hypot(1, style_sd) * (groups == "a_proctor")[:, None]
        )
        results.append(compare_groups(pd.DataFrame(values), groups, surgeons))
    return pd.concat(results, ignore_index=True)


def skewed_null_p_values(cohorts: int, grouping: str) -> pd.DataFrame:
    """A row per cohort of a log-normal metric, with styles of SD 0.5 and noise of SD 1, and no effect."""
    rng, results = np.random.default_rng(0), []
    for _ in range(cohorts // COHORTS_PER_DESIGN):
        if grouping == "rare outcome":
            surgeons = np.repeat(range(12), 20)
            groups = rng.random(len(surgeons)) < 0.08
        else:
            surgeons = np.repeat(range(16), [15] * 8 + [1, 2] * 4)
            groups = surgeons < 8
        logs = rng.normal(0, 0.5, (16, COHORTS_PER_DESIGN))[surgeons]
        values = pd.DataFrame(np.exp(logs + rng.normal(size=logs.shape)))
        results.append(compare_groups(values, groups, surgeons))
    return pd.concat(results, ignore_index=True)[["p_value", "casewise_p_value"]]


def print_error_rates(cohorts: int) -> None:
    print("| Style SD | True d | Leading test rejects | Case-wise test rejects |\n" + "|---" * 4 + "|")
    for style_sd, effect in [(0, 0), (1, 0), (2, 0), (1, 0.8), (1, 1.6)]:
        rows = simulated_comparisons(cohorts, style_sd, effect)
        shares = [rows["p_value"] <= 0.05, rows["casewise_p_value"] <= 0.05]
        print(f"| {style_sd} | {effect} | " + " | ".join(f"{share.mean():.1%}" for share in shares) + " |")
    for grouping in SKEWED_GROUPINGS:
        leading, casewise = (skewed_null_p_values(cohorts, grouping) <= 0.05).mean()
        print(f"Log-normal, {grouping}: the leading test rejects {leading:.1%}, the case-wise {casewise:.1%}")


def print_ad_hoc_time(cases: int) -> None:
    rng = np.random.default_rng(0)
    surgeons = rng.integers(20, size=cases)
    values = pd.DataFrame(rng.lognormal(size=(cases, 110)) + (surgeons < 8)[:, None])
    for name, frame in {
        "complete": values,
        "each with its own gaps": values.mask(rng.random(values.shape) < 0.02),
    }.items():
        started = time.perf_counter()
        compare_groups(frame, surgeons < 8, surgeons)
        print(
            f"Ad hoc comparison of 110 metrics, {name}, {cases} cases: {time.perf_counter() - started:.2f} s"
        )


def print_demo_time() -> None:
    from dbt.cli.main import dbtRunner

    from opihouse import build
    from opihouse.building.project import PROJECT
    from opihouse.demo import create_demo

    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "demo"
        create_demo(study)
        build(study, quiet=True)
        os.environ["OPIHOUSE_STUDY"] = str(study)
        arguments = ["build", "--select", "intermediate.statistics", "marts.statistics", "--threads", "1"]
        arguments += ["--full-refresh", "--log-level", "none", "--log-path", folder, "--target-path", folder]
        outcome = dbtRunner().invoke(
            [*arguments, "--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)]
        )
        if not outcome.success:
            raise SystemExit("The statistics models failed.")
        seconds = sum(result.execution_time for result in getattr(outcome.result, "results", []))
        print(f"The statistics models and their tests on the demo study, on one thread: {seconds:.2f} s")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=2000, help="simulated cohorts for each error rate")
    parser.add_argument("--cases", type=int, default=1000, help="cases in the ad hoc comparison")
    parser.add_argument("--no-demo", action="store_true", help="do not build the demo study")
    arguments = parser.parse_args()
    if not arguments.no_demo:
        print_demo_time()  # first, so that it pays for importing SciPy as a build does
    print_error_rates(arguments.cohorts)
    print_ad_hoc_time(arguments.cases)


if __name__ == "__main__":
    main()
