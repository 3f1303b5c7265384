"""Report each track's gaps that are too long to bridge, since they make its totals NULL."""

import numpy as np

from opihouse.errors import DataIssue
from opihouse.kinematics.file_mappings import for_file
from opihouse.settings.features import Gaps
from opihouse_udfs.gaps import Clock, runs
from opihouse_udfs.opis.tracks import find_tracks
from opihouse_udfs.traces import Columns


def gap_issues(file: str, columns: Columns, interval_s: float, gaps: Gaps) -> list[DataIssue]:
    """One issue for all that share the same gaps. A grip or orientation is named where it has more."""
    clock = Clock.of(columns["time_s"], interval_s, gaps.bridge_samples, gaps.bridge_s)

    def missing(column: str) -> np.ndarray:
        return np.isnan(clock.bridge(columns[column], "hold"))

    subjects: dict[tuple[tuple[int, int], ...], list[str]] = {}
    for track in find_tracks(columns):
        unseen = missing(track.position[0])
        parts = {track.name: unseen}
        for what, column in (("grip", track.grip), ("orientation", track.orientation[0])):
            if column in columns and ((own := missing(column)) > unseen).any():
                parts[f"the {what} of {track.name}"] = own
        for subject, mask in parts.items():
            if mask.any():
                subjects.setdefault(tuple(map(tuple, runs(mask).tolist())), []).append(subject)
    remedy = "Export the log again if it should have none."
    if clock.logged_ticks is not None and missing("time_s").any():
        remedy += f" If nothing is logged while the arms are parked, {for_file(file, 'gaps_are_rest: true')}."
    issues = []
    for spans, names in subjects.items():
        first, after = max(spans, key=lambda span: span[1] - span[0])
        lost = sum(stop - start for start, stop in spans)
        cause = (
            f"There are {len(spans):,} gap(s) too long to bridge in {', '.join(names)}: "
            f"{lost * interval_s:.1f} s in all, "
            f"the longest from {clock.time_s[first]:.1f} to {clock.time_s[after - 1]:.1f} s. "
            "Totals that they would distort are NULL."
        )
        issues.append(DataIssue("warning", file, cause, remedy))
    return issues
