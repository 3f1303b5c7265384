"""Finds where an EEG was paused, and puts what follows at its true time. The files close pauses up."""

import re
from bisect import bisect
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

# BrainVision's, MNE's, EEGLAB's, and ANT's: `__` is a discontinuity, and 9001 and 9002 are the amplifier's
# leaving and return.
PAUSE = re.compile(
    r"(?i)^(new segment|(bad|edge).boundary|bad.disconnection|amplifier|(__|900[12])(/|$))|(^|/)boundary$"
)
# ANT's amplifiers stop recording to measure it, which they also do just before and after every recording.
IMPEDANCE = re.compile(r"(?i)(^|/)impedance$")
# The marks of one pause lie some samples apart.
SAME_PAUSE_S = 0.5
# A stated time may be this much earlier than the samples before it allow.
CLOCK_ERROR_S = 0.05
EXCEL_EPOCH = datetime(1899, 12, 30)

# By the first sample after a pause: its seconds from the recording's start, or None if they are not known.
Pauses = dict[int, float | None]


class EegMark(NamedTuple):
    onset_s: float
    length_s: float
    text: str


class Piece(NamedTuple):
    """Samples of the file that were recorded without a pause, and the first one's place on the true clock."""

    first: int
    stop: int
    place: int

    @property
    def end(self) -> int:
        return self.place + self.stop - self.first


def brainvision_pauses(markers: Path, started_at: datetime | None) -> Pauses:
    """Each `New Segment` marker may hold the date and time of its first sample."""
    pattern = r"(?m)^Mk\d+=New Segment,[^,\n]*,(\d+)(?:,.*,(\d{20}))?"
    found = re.findall(pattern, markers.read_text(encoding="latin1"))
    pauses: Pauses = {}
    for position, written in found:
        pauses[int(position) - 1] = None
        # MNE takes the first date for the recording's, wherever it stands.
        if started_at and int(found[0][0]) <= 1 and found[0][1]:
            with suppress(ValueError):
                resumed_at = datetime.strptime(written, "%Y%m%d%H%M%S%f")
                pauses[int(position) - 1] = (resumed_at - started_at).total_seconds()
    return pauses


def ant_pauses(segments: Path, started_at: datetime | None, sample_count: int) -> Pauses:
    """As libeep reads a `.seg`: each segment but the first has its Excel date, a fraction and its samples."""
    header, *lines = segments.read_text(encoding="latin1").strip().splitlines() or [""]
    rows = [line.split() for line in lines if line.strip()]
    if "".join(header.split()) != f"NumberSegments={len(rows) + 1}":
        raise ValueError(f"{segments.name} does not list its segments")
    pauses: Pauses = {}
    for days, fraction_s, count in reversed(rows):
        sample_count -= int(count)
        resumed_at = EXCEL_EPOCH + timedelta(seconds=round(float(days) * 86_400) + float(fraction_s))
        pauses[sample_count] = (resumed_at - started_at).total_seconds() if started_at else None
    if sample_count <= 0:
        raise ValueError(f"{segments.name} lists more samples than there are")
    return pauses


def record_pauses(starts_s: np.ndarray, record_samples: int, rate_hz: float) -> Pauses:
    """Of an EDF+D, each of whose records says when it began."""
    late_samples = np.round(starts_s * rate_hz - np.arange(len(starts_s)) * record_samples)
    records = np.flatnonzero(np.abs(np.diff(late_samples)) > 1) + 1
    return {int(record) * record_samples: float(starts_s[record]) for record in records}


def with_marked_pauses(stated: Pauses, marks: list[EegMark], rate_hz: float, sample_count: int) -> Pauses:
    """Adds those that only a mark shows, whose length is not known."""
    near, pauses = SAME_PAUSE_S * rate_hz, {at: time_s for at, time_s in stated.items() if at > 0}
    taken = [-np.inf, *sorted(pauses), np.inf]
    for mark in sorted(marks):
        at = round(mark.onset_s * rate_hz)
        margin = 1 if PAUSE.search(mark.text) else near if IMPEDANCE.search(mark.text) else np.inf
        after = bisect(taken, at)
        if margin < at < sample_count - margin and taken[after - 1] + near < at < taken[after] - near:
            pauses[at] = None
            taken.insert(after, at)
    return {at: pauses[at] for at in sorted(pauses) if at < sample_count}


def lay_out(pauses: Pauses, rate_hz: float, sample_count: int, most_samples: float) -> list[Piece]:
    """The pieces whose time is known and possible.

    >>> [*map(tuple, lay_out({40: 6.0, 50: None, 70: 20.0, 90: 3.0}, 10, 100, 1e6))]
    [(0, 40, 0), (40, 50, 60), (70, 90, 200)]
    """
    pieces: list[Piece] = []
    earliest = 0
    for first, stop in pairwise([0, *pauses, sample_count]):
        time_s = pauses[first] if first else 0.0
        if time_s is not None and earliest - CLOCK_ERROR_S * rate_hz <= time_s * rate_hz <= most_samples - (
            stop - first
        ):
            earliest = max(earliest, round(time_s * rate_hz))
            pieces.append(Piece(first, stop, earliest))
        earliest += stop - first
    return pieces


def placed(marks: list[EegMark], pieces: list[Piece], rate_hz: float) -> list[EegMark]:
    """The marks that fall in the pieces, at their places."""
    firsts = [piece.first for piece in pieces]
    samples = np.array([mark.onset_s for mark in marks]) * rate_hz
    owners = np.maximum(np.searchsorted(firsts, samples + 0.5, "right") - 1, 0)
    return [
        mark._replace(onset_s=mark.onset_s + (piece.place - piece.first) / rate_hz)
        for mark, sample, piece in zip(marks, samples, map(pieces.__getitem__, owners), strict=True)
        if sample + 0.5 < piece.stop
    ]
