"""Puts a gaze recording on its case's clock, or says why it cannot be."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from opihouse.errors import DataIssue
from opihouse.physiology.gaze_samples import GazeFile
from opihouse.readers.prepared import Row
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.alignment import match_triggers

UNALIGNED = "none"
# Recordings of one case that share less than this of the shorter one are on clocks that disagree.
OVERLAP_SHARE = 0.5


class GazeClock(NamedTuple):
    """case time = slope * the tracker's time + offset_s"""

    alignment: str
    offset_s: float = 0.0
    slope: float = 1.0


def find_clock(file: GazeFile, settings: GazeSettings, eeg: Row | None) -> GazeClock:
    """`eeg` is the row of the case's EEG: None if it has none, and empty if that could not be read."""
    if settings.offset_s is not None:
        return GazeClock("stated_offset", settings.offset_s)
    if not file.has_timestamps:
        reasons = ["it has no timestamps, and such files can lack the rows where both eyes were lost"]
    elif eeg is None:
        return GazeClock("assumed")
    elif not eeg:
        reasons = ["the case's EEG could not be read"]
    else:
        reasons = []
        for method in settings.align_by:
            found = (_by_triggers if method == "triggers" else _by_timestamps)(file, eeg)
            if isinstance(found, GazeClock):
                return found
            reasons.append(found)
    cause = (
        f"It cannot be put on the {'case' if eeg is None else 'EEG'}'s clock: "
        f"{'; '.join(reasons) or 'gaze.align_by is empty'}. It counts for the whole recording only, never "
        "for a step or paired with EEG."
    )
    remedy = "If you know when it started, state that in gaze.offsets_s in study.yml."
    file.issues.append(DataIssue("info" if eeg is None else "warning", file.name, cause, remedy))
    return GazeClock(UNALIGNED)


def _by_triggers(file: GazeFile, eeg: Row) -> GazeClock | str:
    counts = f"{len(file.triggers_s)} and the EEG {len(eeg['triggers_s'])}"
    if min(len(file.triggers_s), len(eeg["triggers_s"])) < 2:
        return f"aligning takes two triggers in each, but it has {counts}"
    if (found := match_triggers(file.triggers_s, eeg["triggers_s"])) is None:
        return f"no one pairing of the triggers stands out (it has {counts})"
    slope, offset_s = found
    return GazeClock("triggers", eeg["start_s"] + offset_s, slope)


def _by_timestamps(file: GazeFile, eeg: Row) -> GazeClock | str:
    """An EEG header's time may be local or UTC, and Pro Lab writes the date in the computer's own order."""
    if not eeg["started_at"] or not file.started_at:
        return "one of the files does not say when it started"
    eeg_start = datetime.fromisoformat(eeg["started_at"])
    first_s, last_s = file.gaze.time_s[[0, -1]]
    lags_s = set()
    for date, time_of_day_s in file.started_at:
        for days in (0, -1, 1):
            day = eeg_start.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days)
            lag_s = (day - eeg_start).total_seconds() + time_of_day_s
            shared_s = min(last_s + lag_s, eeg["duration_s"]) - max(first_s + lag_s, 0)
            numbers = sorted(int(number) % 100 for number in re.findall(r"\d+", date)[:3])
            is_that_day = numbers == sorted([day.year % 100, day.month, day.day])
            if is_that_day and shared_s >= OVERLAP_SHARE * min(last_s - first_s, eeg["duration_s"]):
                lags_s.add(round(lag_s, 3))
    if not lags_s:
        return "by their start times the two were not recorded together"
    # Over a few hours, a start that is off by a time zone still overlaps.
    if len(lags_s) > 1:
        choices = " or ".join(f"{eeg['start_s'] + lag_s:.3f} s" for lag_s in sorted(lags_s))
        return f"it started at {choices}, depending on whether the EEG's start time is local or UTC"
    (lag_s,) = lags_s
    cause = (
        f"It was aligned by start times, {lag_s:+.3f} s from the EEG. That is only as good as the two "
        "computers' clocks, and an EDF header holds whole seconds."
    )
    remedy = "Record shared triggers, or state the offset in gaze.offsets_s in study.yml."
    file.issues.append(DataIssue("warning", file.name, cause, remedy))
    return GazeClock("timestamps", eeg["start_s"] + lag_s)
