"""Opens EDF, BDF, BrainVision and ANT Neuro files through MNE, without loading their samples."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology import eeg_pauses
from opihouse.physiology.companions import brainvision_companions, eeg_files
from opihouse.physiology.edf_header import EdfHeader
from opihouse.physiology.eeg_pauses import EegMark, Pauses, Piece
from opihouse.readers.limits import MAX_COLUMNS, MAX_RECORDING_S, refuse_above

EXPORT_AGAIN = "Copy or export the recording again."
MAX_VALUES = 2**31  # channels times samples: 9 hours of 128 channels at 512 Hz
MAX_COMPANION_BYTES = 2**25  # of a header, or of markers, which are read whole
LOWEST_RATE_HZ = 32
SHORTEST_S = 1


@dataclass(frozen=True)
class Opened:
    raw: Any
    marks: list[EegMark]  # timed by the samples in the file
    pauses: Pauses = field(default_factory=dict)  # those that the format states
    issues: list[DataIssue] = field(default_factory=list)


def open_format(path: Path, name: str) -> Opened:
    with path.open("rb") as file:
        head = file.read(2**16)
    if not head:
        raise BadFileError(name, "It is empty.", EXPORT_AGAIN)
    opener = {".vhdr": _open_brainvision, ".cnt": _open_ant}.get(path.suffix.lower(), _open_edf)
    opened = opener(path, name, head)
    _check_size(name, opened.raw.info["sfreq"], int(opened.raw.n_times), len(opened.raw.ch_names))
    return opened


def start_time(raw: Any) -> datetime | None:
    """Without a zone: MNE calls every header's time UTC."""
    started_at: datetime | None = raw.info["meas_date"]
    return started_at and started_at.replace(tzinfo=None)


def most_samples(rate_hz: float, channel_count: int) -> float:
    return min(MAX_VALUES / channel_count, MAX_RECORDING_S * rate_hz)


def _check_size(name: str, rate_hz: float, sample_count: int, channel_count: int) -> None:
    if rate_hz < LOWEST_RATE_HZ:
        cause = f"Its rate of {rate_hz:g} Hz is too low for EEG."
        raise BadFileError(name, cause, f"Export it at {LOWEST_RATE_HZ} Hz or more.")
    if sample_count < SHORTEST_S * rate_hz:
        raise BadFileError(name, f"It lasts under {SHORTEST_S} s.", EXPORT_AGAIN)
    if sample_count > most_samples(rate_hz, channel_count):
        cause = f"It holds over {MAX_VALUES:,} values or {MAX_RECORDING_S // 3600} hours."
        raise BadFileError(name, cause, "Export a shorter stretch, or at a lower rate.")


def _marks(raw: Any) -> list[EegMark]:
    found = raw.annotations
    return list(map(EegMark, found.onset.tolist(), found.duration.tolist(), found.description.tolist()))


def _refuse_large(paths: list[Path], name: str) -> None:
    for path in paths:
        refuse_above(MAX_COMPANION_BYTES, path.stat().st_size, f"bytes in its {path.suffix}", name)


def _open_brainvision(path: Path, name: str, head: bytes) -> Opened:
    import mne

    data, markers = brainvision_companions(path)
    if data is None:
        raise BadFileError(name, "Its data file is missing.", f"Put that beside it as {path.stem}.eeg.")
    _refuse_large([path, markers] if markers else [path], name)
    if stated := re.search(rb"(?i)NumberOfChannels\s*=\s*(\d{1,30})", head):
        refuse_above(MAX_COLUMNS, int(stated[1]), "channels", name)
    companions = {"data_fname": data, "marker_fname": markers or False}
    raw = mne.io.read_raw_brainvision(path, eog=(), overrides=companions)
    return Opened(
        raw, _marks(raw), eeg_pauses.brainvision_pauses(markers, start_time(raw)) if markers else {}
    )


def _open_ant(path: Path, name: str, head: bytes) -> Opened:
    import antio  # noqa: F401 (MNE would turn its absence into an error like any other)
    import mne

    if head[:4] not in (b"RIFF", b"RF64"):
        cause = "It is not an ANT Neuro file; Neuroscan's .cnt is not read."
        raise BadFileError(name, cause, "Export it as EDF.")
    if int.from_bytes(head[4 : 8 if head[:4] == b"RIFF" else 12], "little") > path.stat().st_size:
        raise BadFileError(name, "It is cut short.", EXPORT_AGAIN)
    _refuse_large(eeg_files(path)[1:], name)
    raw, segments = mne.io.read_raw_ant(path), path.with_suffix(".seg")
    pauses = eeg_pauses.ant_pauses(segments, start_time(raw), int(raw.n_times)) if segments.is_file() else {}
    return Opened(raw, _marks(raw), pauses)


def _open_edf(path: Path, name: str, head: bytes) -> Opened:
    import mne

    is_bdf = path.suffix.lower() == ".bdf"
    if not head.startswith(b"\xffBIOSEMI" if is_bdf else b"0"):
        cause = f"Its content is not {path.suffix[1:].upper()}."
        raise BadFileError(name, cause, "Give it the extension of its format, or export it again.")
    header = EdfHeader.of(path)
    refuse_above(MAX_COLUMNS, len(header.labels), "channels", name)
    if not header.signals:
        raise BadFileError(name, "It has no EEG channels.", EXPORT_AGAIN)
    # MNE would resample every channel to the fastest one's rate, and a flat stretch would no longer be flat.
    count = header.eeg_count
    unlike = [label for label, own_count in header.signals.items() if own_count != count]
    rate_hz, sample_count = count / header.record_s, count * header.record_count
    # Before MNE, which goes through the whole file for its annotations.
    _check_size(name, rate_hz, sample_count, len(header.signals) - len(unlike))
    raw = (mne.io.read_raw_bdf if is_bdf else mne.io.read_raw_edf)(path, exclude=unlike, encoding="latin1")
    issues = []
    if unlike:
        cause = f"Channels at another rate than the EEG's {rate_hz:g} Hz were left out: {', '.join(unlike)}."
        is_scalp = not set(unlike).isdisjoint(header.scalp_labels)
        remedy = "To use them, export all channels at one rate."
        issues.append(DataIssue("warning" if is_scalp else "info", name, cause, remedy))
    if not header.is_discontinuous:
        return Opened(raw, _marks(raw), {}, issues)
    starts_s, marks = header.record_times()
    pauses = eeg_pauses.record_pauses(starts_s, count, rate_hz)
    # Its annotations are on the true clock, so they are closed up like its samples.
    pieces = eeg_pauses.lay_out(pauses, rate_hz, sample_count, float("inf"))
    closing = [Piece(piece.place, piece.end, piece.first) for piece in pieces]
    return Opened(raw, eeg_pauses.placed(marks, closing, rate_hz), pauses, issues)
