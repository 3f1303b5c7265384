"""Reads a gaze recording of any format, and drops the values that no eye gives."""

from pathlib import Path

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology.gaze_samples import EXPORT_AGAIN, GazeFile
from opihouse.physiology.gaze_tables import read_gaze_table
from opihouse.physiology.glasses3 import read_glasses3
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.gaze import PUPILS

PUPIL_MM = (0.5, 12)
LARGEST_VALUE = 1e9  # in pixels or millimetres


def read_gaze(path: Path, name: str, settings: GazeSettings) -> GazeFile:
    is_device = path.is_dir() or path.suffix.lower() == ".gz"
    file = (read_glasses3 if is_device else read_gaze_table)(path, name, settings)
    if (is_huge := np.abs(file.gaze.measured) > LARGEST_VALUE).any():
        example = file.gaze.measured[is_huge][0]
        cause = f"{is_huge.sum():,} of its values, such as {example:g}, are impossibly large."
        file.issues.append(DataIssue("warning", name, cause, "They count as lost."))
        file.gaze.measured[is_huge] = np.nan
    if not file.gaze.is_tracked.any():
        raise BadFileError(name, "No sample in it has a tracked eye.", EXPORT_AGAIN)
    _drop_impossible_pupils(file)
    return file


def _drop_impossible_pupils(file: GazeFile) -> None:
    pupils = file.gaze.measured[:, PUPILS]
    pupils[pupils <= 0] = np.nan  # how some exports write a lost eye
    is_impossible = (pupils < PUPIL_MM[0]) | (pupils > PUPIL_MM[1])
    if not is_impossible.any():
        return
    cause = (
        f"{is_impossible.sum():,} of its pupil diameters, such as {pupils[is_impossible][0]:g}, are outside "
        f"{PUPIL_MM[0]} to {PUPIL_MM[1]} mm."
    )
    # The other columns would be wrong too, and have no range that shows it.
    if is_impossible.sum() > np.isfinite(pupils).sum() / 2:
        remedy = "Use the tracker's own export: a spreadsheet may have dropped the decimal marks."
        raise BadFileError(file.name, cause, remedy)
    file.issues.append(DataIssue("warning", file.name, cause, "They count as lost."))
    pupils[is_impossible] = np.nan
