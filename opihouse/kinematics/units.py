"""Refuse positions that no surgeon could have made in the unit that they claim."""

from collections.abc import Mapping

import numpy as np

from opihouse.errors import BadFileError
from opihouse.kinematics.file_mappings import for_file
from opihouse.kinematics.track_columns import HANDS, LoggedTrack
from opihouse.settings.input_files import RecordingChecks

# Positions in metres lie within a room, and hands cover a centimetre or more.
ROOM_M, LEAST_MOVEMENT_M = 5, 0.01
UNIT_SPEED_RATIO, UNIT_SPEED_SHARE = 2.5, 0.1


class TooFastError(BadFileError):
    """The unit of length is smaller than it seems, or that of time is larger."""


class TooSmallError(BadFileError):
    """The positions look like metres."""


def refuse_if_too_fast(
    file: str, name: str, steps_mm: np.ndarray, interval_s: float, checks: RecordingChecks
) -> None:
    speed_mm_s = UNIT_SPEED_RATIO * checks.max_speed_mm_s
    fast = np.count_nonzero(steps_mm > speed_mm_s * interval_s)
    if fast > max(UNIT_SPEED_SHARE * len(steps_mm), 2):
        cause = (
            f"The track {name} moves faster than {speed_mm_s / 1000:g} m/s in "
            f"{fast / len(steps_mm):.0%} of its steps, so a unit is wrong."
        )
        remedy = (
            f"If it is the unit of length, {for_file(file, 'true_length_unit: UNIT')}, with m, cm, mm or um. "
            "If it is that of time, give true_time_unit or true_rate_hz there instead."
        )
        raise TooFastError(file, cause, remedy)


def _extent_mm(axes: list[np.ndarray]) -> float:
    """The widest axis's range, but for its outer hundredths."""
    observed = [np.sort(axis[~np.isnan(axis)]) for axis in axes]
    return max(
        (float(axis[-1 - len(axis) // 100] - axis[len(axis) // 100]) for axis in observed if len(axis)),
        default=0,
    )


def refuse_if_metres(file: str, tracks: Mapping[str, LoggedTrack], checks: RecordingChecks) -> None:
    """Hands and instruments often come from different parts of a robot, so each kind is judged apart."""
    for names in (
        [name for name in tracks if name in HANDS],
        [name for name in tracks if name.startswith("tool_")],
    ):
        positions = [tracks[name].position_mm for name in names]
        glance = [[axis[:: len(axis) // 512 + 1] for axis in axes] for axes in positions]
        if not names or max(map(_extent_mm, glance)) >= checks.min_extent_mm:
            continue
        extent = max(map(_extent_mm, positions))
        in_room = all(np.nanmedian(np.abs(axis)) < ROOM_M for axes in positions for axis in axes)
        if LEAST_MOVEMENT_M <= extent < checks.min_extent_mm and in_room:
            cause = (
                f"All the movement of {' and '.join(names)} fits in {extent:.2g} mm, "
                "so the positions look like metres."
            )
            remedy = (
                f"End the columns' names in _m, or {for_file(file, 'true_length_unit: m')}. "
                "If it is so small, put `checks: {min_extent_mm: 0}` there instead."
            )
            raise TooSmallError(file, cause, remedy)
