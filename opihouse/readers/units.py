"""Refuse positions that no surgeon could have made in the unit that they claim."""

from collections.abc import Mapping

import numpy as np

from opihouse.errors import BadFileError
from opihouse.readers.mapping import HANDS, Track
from opihouse.settings.files import RecordingChecks

# Positions in metres lie within a room, and hands cover a centimetre or more.
ROOM_M, LEAST_MOVEMENT_M = 5, 0.01
UNIT_SPEED_RATIO, UNIT_SPEED_SHARE = 2.5, 0.1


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
        raise BadFileError(
            file,
            cause,
            "Correct the columns' names, or kinematics.length_unit or kinematics.time in study.yml.",
        )


def _extent_mm(axes: list[np.ndarray]) -> float:
    """The widest axis's range, but for its outer hundredths."""
    observed = [np.sort(axis[~np.isnan(axis)]) for axis in axes]
    return max(
        (float(axis[-1 - len(axis) // 100] - axis[len(axis) // 100]) for axis in observed if len(axis)),
        default=0,
    )


def refuse_if_metres(file: str, tracks: Mapping[str, Track], checks: RecordingChecks) -> None:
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
                "End the columns' names in _m, or set kinematics.length_unit to m in study.yml. "
                "If it is so small, set kinematics.checks.min_extent_mm to 0."
            )
            raise BadFileError(file, cause, remedy)
