"""How a validation run is stored under `results/`."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import OpihouseError
from opihouse.results import new_run, read_runs
from opihouse.study import Study
from opihouse_udfs.opis.significance import COMPARISON

FORMAT_VERSION = 1
SWEEP_SIGMAS_S = (0.5, 1.0, 2.0, 4.0)
MOST_RESAMPLES, MOST_SIGMA_S, MOST_SIGMA_RATIO = 100_000, 30, 20

RUN = pa.schema(
    {"format_version": pa.int32(), "design": pa.string(), "created_at": pa.timestamp("us", "UTC")}
)
STEPS = pa.schema(
    {
        "case_id": pa.string(),
        "step": pa.string(),
        "start_s": pa.float64(),
        "stop_s": pa.float64(),
        "opi": pa.string(),
        "true_sigma_s": pa.float64(),
        "assumed_sigma_s": pa.float64(),
        "resamples": pa.int32(),
        "reversed_draws": pa.int32(),
        **dict.fromkeys(COMPARISON, pa.float64()),
    }
)


@dataclass(frozen=True)
class ValidationOptions:
    """The defaults are the paper's. Several sigmas are swept, each as the true and as the assumed one."""

    sigmas_s: tuple[float, ...] = (2.0,)
    resamples: int = 500
    repeats: bool = False
    min_duration_s: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 3 <= self.resamples <= MOST_RESAMPLES:
            raise OpihouseError(f"--resamples should be from 3 to {MOST_RESAMPLES}.")
        if not all(0.01 <= sigma_s <= MOST_SIGMA_S for sigma_s in self.sigmas_s):
            raise OpihouseError(f"A sigma should be from 0.01 to {MOST_SIGMA_S} s.")
        if max(self.sigmas_s) > MOST_SIGMA_RATIO * min(self.sigmas_s):
            raise OpihouseError(
                f"A sweep's largest sigma should be at most {MOST_SIGMA_RATIO} times its smallest."
            )
        if not 0 <= self.seed < 2**63:
            raise OpihouseError("--seed should be from 0 to 2^63 - 1.")

    @property
    def design(self) -> str:
        if len(self.sigmas_s) > 1:
            return "sweep_repeats" if self.repeats else "sweep"
        return "repeats" if self.repeats else "paper"


def write_run(study: Study, options: ValidationOptions, steps: pa.Table) -> str:
    run = {"format_version": FORMAT_VERSION, "design": options.design, "created_at": datetime.now(UTC)}
    with new_run(study, "validation") as (run_id, folder):
        pq.write_table(pa.Table.from_pylist([run | asdict(options)]), folder / "validation_run.parquet")
        pq.write_table(steps, folder / "validation_steps.parquet")
    return run_id


def latest_steps(study: Study) -> pa.Table:
    """The rows of each design's latest run."""
    runs = read_runs(study, "validation_run", RUN).sort_by("created_at").drop_columns("created_at")
    latest = {}
    for run in runs.to_pylist():
        if run["format_version"] > FORMAT_VERSION:
            raise OpihouseError(
                f"Run {run['run_id']} is in a newer format. Upgrade opihouse, or delete its folder."
            )
        latest[run["design"]] = run
    designs = pa.Table.from_pylist(list(latest.values()), runs.schema).select(["run_id", "design"])
    return read_runs(study, "validation_steps", STEPS).join(designs, "run_id", join_type="inner")
