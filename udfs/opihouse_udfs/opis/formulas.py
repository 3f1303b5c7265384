"""Every OPI, as a quantity of the tally or a ratio of two."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from opihouse_udfs.opis.movements import onsets_name
from opihouse_udfs.opis.tally import DURATION
from opihouse_udfs.opis.tracks import Track, find_tracks, groups, path_name, rotation_name


class Formula(NamedTuple):
    """An OPI is NULL for a case whose tally lacks one of its quantities.

    Built-in names never end as an event's (`_count`, `_per_min`) or a study's own (`_ratio`) do, and no
    measure's name ends with another's, so users' names cannot collide with them.
    """

    name: str
    numerator: str
    denominator: str | None = None
    scale: float = 1.0


def rate_formula(event: str) -> Formula:
    return Formula(f"{event}_per_min", f"{event}_count", DURATION, 60)


def built_in_formulas(
    column_names: Collection[str], events: Iterable[str], dominant_hand: str | None
) -> Iterator[Formula]:
    tracks = find_tracks(column_names)
    totals = [DURATION]
    for subject, count in _subjects(tracks):
        totals += [path_name(subject), onsets_name(subject)]
        if subject != "camera":
            totals += [f"{subject}_idle_time_s", f"{subject}_moving_time_s"]
            yield Formula(f"{subject}_mean_speed_mm_s", path_name(subject), DURATION, 1 / count)
            yield Formula(f"{subject}_economy_of_motion", f"{subject}_straight_mm", f"{subject}_travelled_mm")
    limbs = [track for track in tracks if track.group != "camera"]
    wrists = [track for track in limbs if track.orientation[0] in column_names]
    totals += [rotation_name(subject) for subject, _ in _subjects(wrists)]
    grippers = [track for track in limbs if track.grip in column_names]
    totals += [f"{subject}_gripper_actions" for subject, _ in _subjects(grippers)]
    for event in events:
        totals.append(f"{event}_count")
        yield rate_formula(event)
    if "hand" in groups(tracks):
        # Unknown handedness names no quantity, so the ratio is NULL.
        other_hand = "right" if dominant_hand == "left" else "left"
        yield Formula(
            "dominant_path_ratio", path_name(f"{dominant_hand}_hand"), path_name(f"{other_hand}_hand")
        )
    yield from (Formula(name, name) for name in totals)


def _subjects(tracks: list[Track]) -> list[tuple[str, int]]:
    """Each track and each total, with its number of tracks."""
    return [(track.subject, 1) for track in tracks] + [
        (group, len(members)) for group, members in groups(tracks).items()
    ]
