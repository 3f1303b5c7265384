from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from opihouse.errors import DataIssue
from opihouse.settings import Settings
from opihouse.settings.files import RecordingSettings
from opihouse.study import Study


@dataclass(frozen=True)
class Recording:
    columns: dict[str, np.ndarray]
    events: list[tuple[float, str]]
    logged_events: list[str]
    issues: list[DataIssue]


def find_recordings(
    study: Study, settings: Settings, case_ids: Collection[str]
) -> tuple[dict[str, tuple[Path, ...]], list[DataIssue]]:
    paths = sorted((study.root / "kinematics").glob("[!.]*"))
    return {path.stem: (path,) for path in paths if path.stem in case_ids}, []


def read_recording(study: Study, files: tuple[Path, ...], settings: RecordingSettings) -> Recording:
    rows = (
        pl.read_parquet(files[0])
        if files[0].suffix == ".parquet"
        else pl.read_csv(files[0], infer_schema_length=2000)
    )
    columns = {name: rows[name].cast(pl.Float64).to_numpy() for name in ["time_s", *rows.columns]}
    return Recording(columns, [], [], [])
