"""Which columns of a robot's log hold each track, and their values in millimetres and quaternions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.kinematics.file_mappings import for_file
from opihouse.readers import limits
from opihouse.readers.names import snake_case
from opihouse.readers.tabular import values
from opihouse.readers.tabular.table import Table
from opihouse.settings.input_files import TRACK_PATTERN, FileMapping, TrackMapping
from opihouse_udfs.traces import HANDS

MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001}
POSITION_NAME = re.compile(r"(?:(.+)_)?([xyz])(?:_(mm|cm|m|um|μm))?")
# How far a rotation's stated form may be from a true one. Rounding to two decimals stays well within it.
ROTATION_TOLERANCE = 0.1
# No wrist rolls further than this from its zero.
MOST_TURNS = 2
STATE_WORDS = {
    **dict.fromkeys(("on", "down", "pressed", "open", *values.YES), "1"),
    **dict.fromkeys(("off", "up", "released", "closed", *values.NO), "0"),
}


@dataclass
class LoggedTrack:
    """One array per axis, NaN where a value is missing. Arrays may be shared, so nothing writes into them."""

    position_mm: list[np.ndarray]
    quaternion: list[np.ndarray]
    grip: np.ndarray | None

    def take(self, rows: np.ndarray | slice) -> "LoggedTrack":
        return self._each(lambda values: values[rows])

    def without(self, is_missing: np.ndarray) -> "LoggedTrack":
        return self._each(lambda values: np.where(is_missing, np.nan, values))

    def _each(self, change: Callable[[np.ndarray], np.ndarray]) -> "LoggedTrack":
        grip = None if self.grip is None else change(self.grip)
        return LoggedTrack(list(map(change, self.position_mm)), list(map(change, self.quaternion)), grip)

    def columns(self, name: str) -> dict[str, np.ndarray]:
        columns = {f"{name}_{axis}_mm": each for axis, each in zip("xyz", self.position_mm, strict=True)}
        columns |= {f"{name}_q{part}": each for part, each in zip("wxyz", self.quaternion, strict=False)}
        return columns if self.grip is None else columns | {f"{name}_grip": self.grip}


def blanked(arrays: list[np.ndarray], where: np.ndarray) -> list[np.ndarray]:
    return [np.where(where, np.nan, each) for each in arrays] if where.any() else arrays


def standard_tracks(table: Table) -> dict[str, TrackMapping]:
    """The tracks that columns such as left_x_mm name.

    The columns x_mm, y_mm and z_mm of a long layout give a track with an empty name.
    """
    axes: dict[str, dict[str, int]] = {}
    names = table.columns
    for at, name in enumerate(names, 1):
        if not (parts := POSITION_NAME.fullmatch(name)):
            continue
        track, axis, named_unit = parts[1] or "", parts[2], parts[3]
        if track and not re.fullmatch(TRACK_PATTERN, track):
            if axis == "x" and named_unit:
                cause = f"{track} is not a track, so its columns are not read."
                table.note("warning", cause, "Call it left, right, camera or tool_<name>.")
        elif axes.setdefault(track, {}).setdefault(axis, at) != at:
            raise table.refusal(f"Two columns give {axis} of {track}.", "Remove one.")
    tracks = {}
    for track, found in axes.items():
        prefix = f"{track}_" if track else ""
        if not track and len(found) < 3:
            continue
        if missing := [axis for axis in "xyz" if axis not in found]:
            raise table.refusal(f"It has no column {prefix}{missing[0]}_mm.", "A track needs x, y and z.")
        parts_found = [f"{prefix}q{part}" for part in "wxyz" if f"{prefix}q{part}" in names]
        if 0 < len(parts_found) < 4:
            table.note(
                "warning", f"The orientation of {track} is not read.", "It needs all of qw, qx, qy and qz."
            )
        tracks[track] = TrackMapping.model_validate(
            {
                "position": [found[axis] for axis in "xyz"],
                "quaternion": parts_found if len(parts_found) == 4 else None,
                "grip": f"{prefix}grip" if f"{prefix}grip" in names else None,
            }
        )
    return tracks


def named_columns(settings: FileMapping) -> list[str]:
    """Names by which to know a log's header."""
    mapped = [column for track in settings.tracks.values() for column in track.position]
    standard = [f"{hand}_{axis}_{unit}" for hand in HANDS for axis in "xyz" for unit in MM_PER_UNIT]
    return [
        column for column in (settings.time.column, "time_s", *mapped, *standard) if isinstance(column, str)
    ]


def _axis_mm(table: Table, column: str | int, settings: FileMapping) -> np.ndarray:
    logged = column_values(table, column)
    unit = settings.true_length_unit or _length_unit(table, column, settings.length_unit)
    return logged if unit == "mm" else logged * MM_PER_UNIT[unit]


def _length_unit(table: Table, column: str | int, stated: str | None) -> str:
    """A unit in a column's name wins over the study's."""
    header = table.headers[at - 1] if (at := table.position(column)) else ""
    start, _, ending = snake_case(header).replace("μ", "u").rpartition("_")
    unit = ending if start and ending in MM_PER_UNIT else stated
    if not unit:
        remedy = f"End the names in _mm, _cm or _m, or {for_file(table.name, 'length_unit: UNIT')}."
        raise table.refusal(f"The name of {table.label(column)} gives no unit.", remedy)
    if stated and unit != stated:
        cause = f"Positions are read in {unit}, as their names say, and not in the length_unit {stated}."
        remedy = f"If the names are wrong, {for_file(table.name, f'true_length_unit: {stated}')}."
        table.note("warning", cause, remedy)
    return unit


def column_values(table: Table, column: str | int) -> np.ndarray:
    """A column as floats. A cell that is no number is a missing sample, unless most are."""
    raw = table.raw(column)
    found = raw.to_numpy().astype(np.float64, copy=False) if raw.dtype.is_float() else _numbers(table, column)
    if max(np.fmax.reduce(found, initial=0), -np.fmin.reduce(found, initial=0)) <= limits.MAX_LOGGED_VALUE:
        return found
    is_wild = np.abs(found) > limits.MAX_LOGGED_VALUE
    _report_missing(table, np.flatnonzero(is_wild), lambda row: f"No sensor gives {found[row]:g}.")
    return np.where(is_wild, np.nan, found)


def state_values(table: Table, column: str | int) -> np.ndarray:
    """The column of a pedal or a gripper, which may hold words such as true and false."""
    cells = table.raw(column)
    if cells.dtype == pl.String:
        table = replace(table, cells=table.cells.with_columns(cells.str.to_lowercase().replace(STATE_WORDS)))
    return column_values(table, column)


def _report_missing(table: Table, rows: np.ndarray | pl.Series, cause: Callable[[int], str]) -> None:
    count = f"{len(rows):,} such cell(s) count as missing."
    table.report(
        "warning", rows[:1], lambda row: f"{cause(row)} {count}", "Correct them to use those samples."
    )


def _numbers(table: Table, column: str | int) -> np.ndarray:
    read = table.numbers(column, strict=False)
    if len(rows := table.unreadable(column, read)):
        cause = table.holds(column, "a number")
        if len(rows) > read.count():
            remedy = "Check the mapping and the delimiter."
            raise table.refusal(f"{cause(rows[0])} Nor are most of its cells.", remedy, rows[0])
        _report_missing(table, rows, cause)
    return read.to_numpy()


def read_track(table: Table, name: str, mapping: TrackMapping, settings: FileMapping) -> LoggedTrack | None:
    """The track's values, or None if it has no position at all."""
    axes = [_axis_mm(table, column, settings) for column in mapping.position]
    missing = np.isnan(axes[0]) | np.isnan(axes[1]) | np.isnan(axes[2])
    if missing.all():
        # Columns that are all empty are an instrument that the case did without.
        if name in HANDS or not all(np.isnan(axis).all() for axis in axes):
            table.note(
                "warning", f"No row has all of x, y and z of {name}, so it is left out.", "Check its columns."
            )
        return None
    return LoggedTrack(blanked(axes, missing), _quaternion(table, name, mapping), _grip(table, name, mapping))


def _grip(table: Table, name: str, mapping: TrackMapping) -> np.ndarray | None:
    if mapping.grip is None:
        return None
    table.raw(mapping.grip)  # a mapping that names no column is refused
    try:
        grip = state_values(table, mapping.grip)
    except BadFileError as error:
        cause = f"{error.issue.cause} The grip of {name} is not used."
        remedy = "Write it as numbers, as true and false, or as open and closed."
        table.issues.append(DataIssue("warning", table.name, cause, remedy, error.issue.line))
        return None
    return None if np.isnan(grip).all() else grip


def _quaternion(table: Table, name: str, mapping: TrackMapping) -> list[np.ndarray]:
    parts = [
        column_values(table, column) for column in mapping.quaternion or mapping.matrix or mapping.euler or ()
    ]
    if not parts:
        return []
    size = np.sqrt(sum(part * part for part in parts))
    logged = ~np.isnan(size)
    if not logged.any():
        return []
    if mapping.euler and name != "camera" and (doubt := _doubt_of_angle_unit(parts, mapping)):
        cause = f"The angles of {name} {doubt}, so its orientation is not used."
        table.note("warning", cause, "Correct euler_unit in study.yml.")
        return []
    valid = logged
    if mapping.quaternion and not (np.abs(size - 1) <= ROTATION_TOLERANCE).all():
        # Some robots scale rotations to integers, and many log zeros for a lost sensor.
        scale = float(np.median(size[size > 0])) if (size > 0).any() else 1
        scale = scale if abs(scale - 1) > ROTATION_TOLERANCE else 1
        valid = np.abs(size / scale - 1) <= ROTATION_TOLERANCE
        parts = blanked([part / scale for part in parts], ~valid)
    elif not mapping.quaternion:
        parts, valid = _converted(np.column_stack(parts), size, mapping)
    if len(rows := np.flatnonzero(logged & ~valid)):
        cause = f"The orientation of {name} is not a rotation in {len(rows):,} row(s) from here on"
        mostly = len(rows) > logged.sum() / 2
        outcome = "so none of it is used" if mostly else "which count as missing"
        table.report("warning", rows[:1], f"{cause}, {outcome}.", "Check its columns and their order.")
        if mostly:
            return []
    return parts


def _doubt_of_angle_unit(angles: list[np.ndarray], mapping: TrackMapping) -> str | None:
    """The wrong unit still gives rotations, whose path is 57 times too long or too short."""
    largest = max(float(np.nanpercentile(np.abs(each), 99)) for each in angles)
    if mapping.euler_unit == "rad" and largest > MOST_TURNS * 2 * np.pi:
        return f"reach {largest:.0f}, which looks like degrees"
    if (
        mapping.euler_unit == "deg"
        and largest <= 2 * np.pi
        and any(np.nanstd(each) > 0.01 for each in angles)
    ):
        return f"stay within {largest:.2g}, which looks like radians"
    return None


def _converted(
    rows: np.ndarray, size: np.ndarray, mapping: TrackMapping
) -> tuple[list[np.ndarray], np.ndarray]:
    """Quaternions of matrices or Euler angles, and which rows gave one."""
    from scipy.spatial.transform import Rotation

    quaternions = np.full((4, len(rows)), np.nan)
    valid = np.isfinite(size)
    if mapping.matrix:
        valid &= size > 0
        matrices = (rows[valid] * (np.sqrt(3) / size[valid, None])).reshape(-1, 3, 3)
        error = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
        proper = (error <= ROTATION_TOLERANCE) & (np.linalg.det(matrices) > 0)
        valid[valid] = proper
        rotations = Rotation.from_matrix(matrices[proper]) if proper.any() else None
    else:
        rotations = Rotation.from_euler(mapping.euler_axes, rows[valid], degrees=mapping.euler_unit == "deg")
    if rotations is not None:
        quaternions[:, valid] = rotations.as_quat(scalar_first=True).T
    return list(quaternions), valid
