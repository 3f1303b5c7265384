"""A recording's hands, instruments and camera, and how far each travels and turns."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from opihouse_udfs.gaps import Clock
from opihouse_udfs.geometry import travel_mm, turn_rad
from opihouse_udfs.opis.tally import DURATION, Tally, Ticks
from opihouse_udfs.traces import HANDS, Columns, position_columns


class Track(NamedTuple):
    name: str  # as in the recording's columns
    subject: str  # as in OPI names
    group: str  # hand, tool or camera

    @property
    def position(self) -> list[str]:
        return position_columns(self.name)

    @property
    def orientation(self) -> list[str]:
        return [f"{self.name}_q{part}" for part in "wxyz"]

    @property
    def grip(self) -> str:
        return f"{self.name}_grip"


def find_tracks(column_names: Iterable[str]) -> list[Track]:
    names = sorted(name.removesuffix("_x_mm") for name in column_names if name.endswith("_x_mm"))
    return [
        Track(name, f"{name}_hand", "hand") if name in HANDS else Track(name, name, name.partition("_")[0])
        for name in names
        if name in (*HANDS, "camera") or name.startswith("tool_")
    ]


def groups(tracks: Collection[Track]) -> dict[str, list[Track]]:
    """The tracks behind the totals `hand` and `tool`. One hand alone would pass for half the work of two."""
    hands, tools = ([track for track in tracks if track.group == group] for group in ("hand", "tool"))
    return ({"hand": hands} if len(hands) == len(HANDS) else {}) | ({"tool": tools} if tools else {})


def bridge_columns(samples: Columns, clock: Clock) -> Columns:
    """Halfway between two quaternions of opposite sign lies no rotation, so only positions are blended."""
    return {
        name: clock.bridge(values, "linear" if name.endswith("_mm") else "hold")
        for name, values in samples.items()
        if name != "time_s"
    }


def path_name(subject: str) -> str:
    return f"{subject}_path_length_mm"


def rotation_name(subject: str) -> str:
    return "angular_path_length_rad" if subject == "tool" else f"{subject}_wrist_rotation_rad"


def tally_paths(columns: Columns, time_s: np.ndarray, interval_s: float) -> tuple[Tally, Ticks]:
    """Start a tally with duration, travel and rotation, from columns that are on the clock `time_s`.

    A path is the sum of the straight lines between unfiltered samples. Sensor noise lengthens it and a slow
    log cuts its corners, so only paths logged at like rates can be compared.
    """
    tracks = find_tracks(columns)
    wrists = [track for track in tracks if track.group != "camera" and track.orientation[0] in columns]
    measured: list[tuple[str, Callable[..., np.ndarray], list[str]]]
    measured = [(path_name(track.subject), travel_mm, track.position) for track in tracks]
    measured += [(rotation_name(track.subject), turn_rad, track.orientation) for track in wrists]
    totals = {
        name(group): [name(track.subject) for track in members]
        for name, found in ((path_name, tracks), (rotation_name, wrists))
        for group, members in groups(found).items()
    }
    names = [DURATION, *(name for name, _, _ in measured), *totals]
    gains = np.empty((len(names), len(time_s) - 1))
    rows = dict(zip(names, gains, strict=True))
    np.subtract(time_s[1:], time_s[:-1], out=rows[DURATION])
    for name, measure, sources in measured:
        rows[name][:] = measure([columns[source] for source in sources])
    for name, parts in totals.items():
        rows[name][:] = sum(rows[part] for part in parts)
    ticks = Ticks((time_s[1:] + time_s[:-1]) / 2, rows[DURATION], interval_s)
    tally = Tally(time_s[0], time_s[-1])
    tally.add(names, gains, ticks)
    return tally, ticks
