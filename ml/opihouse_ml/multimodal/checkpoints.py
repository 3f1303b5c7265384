"""Keeps each finished fit on disk until its run is written, so that an interrupted run resumes."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from opihouse.errors import OpihouseError
from opihouse.files import digest, written_whole
from opihouse_ml.experiments import Arrays
from opihouse_ml.saved_runs import load_arrays


class Checkpoints(NamedTuple):
    folder: Path

    def of(self, part: object) -> "Checkpoints":
        return Checkpoints(self.folder / digest(part))

    def once(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        """What `compute` gave for this key, now or before an interruption."""
        path = self.folder / f"{digest(key)}.npz"
        with suppress(OpihouseError):
            return load_arrays(path)
        arrays = compute()
        self.folder.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)
        return load_arrays(path)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
