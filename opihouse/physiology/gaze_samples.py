"""What every gaze reader returns, and what its timestamps must be like."""

from dataclasses import dataclass, field

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.limits import MAX_RECORDING_S
from opihouse_udfs.physiology.gaze import Gaze

# No tracker is slower than 3 Hz or faster than 3 kHz, so the interval between samples shows the unit.
LONGEST_INTERVAL_MS = 300
# A recording of over an hour whose samples fill less than this of it has a wrong timestamp.
LEAST_FILLED_SHARE = 0.01
UNNAMED_FILTER = "unnamed"
EXPORT_AGAIN = "Export one recording from Tobii Pro Lab with its timestamps and eye-tracking columns."


@dataclass(frozen=True)
class GazeFile:
    name: str
    gaze: Gaze
    has_timestamps: bool
    issues: list[DataIssue]
    triggers_s: np.ndarray = field(default_factory=lambda: np.empty(0))
    # The date as written and the time of day in seconds, local and UTC.
    started_at: list[tuple[str, float]] = field(default_factory=list)
    exported_filter: str | None = None  # what classified its movements, if anything did


def in_order(name: str, ticks: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The first row of each timestamp."""
    if len(backwards := np.flatnonzero(np.diff(ticks) < 0)):
        raise BadFileError(
            name, "Its timestamps run backwards here.", EXPORT_AGAIN, int(lines[backwards[0] + 1])
        )
    return np.flatnonzero(np.diff(ticks, prepend=-np.inf) > 0)


def check_span(name: str, time_s: np.ndarray, lines: np.ndarray) -> None:
    """Gaze is stored on an even clock, so a few rows that span hours would fill the memory."""
    steps_s, span_s = np.diff(time_s), time_s[-1] - time_s[0]
    if span_s > max(3600, len(time_s) * np.median(steps_s) / LEAST_FILLED_SHARE):
        cause = (
            f"Its timestamps leap by {steps_s.max():.6g} s here, and its samples fill little of their span."
        )
        raise BadFileError(
            name, cause, "Correct or remove the rows that are out of place.", int(lines[steps_s.argmax() + 1])
        )
    if span_s > MAX_RECORDING_S:
        raise BadFileError(name, f"Its timestamps span over {MAX_RECORDING_S // 3600} hours.", EXPORT_AGAIN)
