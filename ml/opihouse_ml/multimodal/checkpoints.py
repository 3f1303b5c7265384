"""Keeps each finished fit on disk until its run is written, so that an interrupted run resumes."""

import hashlib
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, Any]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.resumed = len(list(folder.glob("*/*.npz")))

    def of(self, part: str) -> "Checkpoints":
        return Checkpoints(self.folder / fingerprint(part))

    def once(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        """What `compute` gave for this key, now or before an interruption."""
        path = self.folder / f"{fingerprint(key)}.npz"
        try:
            with np.load(path) as saved:
                return dict(saved)
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            arrays = compute()
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        with draft.open("wb") as file:
            np.savez(file, **arrays)
        draft.replace(path)
        return {name: np.asarray(value) for name, value in arrays.items()}

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
