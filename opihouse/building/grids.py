"""Resamples each recording once per profile, into the store."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from opihouse.building.store import Store
from opihouse.building.versions import code_version
from opihouse.files import written_whole
from opihouse.jobs import run_jobs
from opihouse.progress import with_progress
from opihouse.settings import Settings
from opihouse.settings.features import Gaps
from opihouse.study import Study
from opihouse_udfs.gaps import Clock
from opihouse_udfs.resampling import resample_hands
from opihouse_udfs.traces import HANDS, position_columns, read_columns, write_columns


class Resample(NamedTuple):
    samples: Path
    interval_s: float
    gaps: Gaps
    grids: dict[Path, tuple[float, float | None]]
    """The rate and the low-pass of each file to write, in Hz."""


def make_grids(study: Study, settings: Settings, wanted: pa.Table) -> pa.Table:
    """Add to each row of recording and profile the `file` of its grid, null if it has a `reason` for none."""
    gaps, store = settings.gaps, Store(study)
    version = code_version(__name__, "opihouse_udfs", libraries=("numpy", "pyarrow", "scipy"))
    files: list[str | None] = []
    pending: dict[str, Resample] = {}
    for row in wanted.to_pylist():
        if row["reason"]:
            files.append(None)
            continue
        source, method = row["samples_file"], (row["rate_hz"], row["lowpass_hz"])
        inputs = version, source, method, gaps.bridge_samples, gaps.bridge_s
        path = store.path("grids", row["case_id"], *inputs).with_suffix(".parquet")
        files.append(store.name(path))
        if not path.exists():
            job = pending.setdefault(source, Resample(study.store / source, row["interval_s"], gaps, {}))
            job.grids[path] = method
    with_progress(run_jobs(_resample, pending.values()), len(pending), "Resampling", "file")
    return wanted.append_column("file", pa.array(files, pa.string()))


def _resample(job: Resample) -> None:
    samples = read_columns(
        job.samples, ["time_s", *(name for hand in HANDS for name in position_columns(hand))]
    )
    clock = Clock.of(samples["time_s"], job.interval_s, job.gaps.bridge_samples, job.gaps.bridge_s)
    for path, method in job.grids.items():
        path.parent.mkdir(exist_ok=True)
        with written_whole(path) as draft:
            write_columns(draft, resample_hands(samples, clock, job.interval_s, *method))
