"""Reads an EEG onto its true clock, with its triggers and the stretches that are marked bad."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology import INSTALL
from opihouse.physiology.eeg_formats import EXPORT_AGAIN, SHORTEST_S, most_samples, open_format, start_time
from opihouse.physiology.eeg_pauses import PAUSE, EegMark, Pauses, Piece, lay_out, placed, with_marked_pauses

BLOCK_VALUES = 2**23
NOT_A_TRIGGER = re.compile(r"(?i)impedance|^(bad|edge)")
# BioSemi's Status channel: 16 bits of trigger, and then one that is high when a new epoch is started.
TRIGGER_BITS, NEW_EPOCH_BIT = 0xFFFF, 0x10000


@dataclass(frozen=True)
class EegFile:
    path: Path
    name: str
    raw: Any
    pieces: list[Piece]
    triggers_s: list[float]
    bad_spans_s: list[tuple[float, float]]
    issues: list[DataIssue]

    @property
    def labels(self) -> list[str]:
        return [self.raw.ch_names[at] for at in np.flatnonzero(~_is_trigger(self.raw))]

    @property
    def rate_hz(self) -> float:
        return float(self.raw.info["sfreq"])

    @property
    def started_at(self) -> datetime | None:
        return start_time(self.raw)

    @property
    def duration_s(self) -> float:
        return self.pieces[-1].end / self.rate_hz

    @property
    def recorded_s(self) -> float:
        return sum(piece.stop - piece.first for piece in self.pieces) / self.rate_hz

    @cached_property
    def samples_uv(self) -> np.ndarray:
        """(channels, time), if the unit that the file states is right, and NaN during a pause.

        Loaded when first asked for, as float32: half of what MNE would hold.
        """
        picks = np.flatnonzero(~_is_trigger(self.raw))
        samples = np.full((len(picks), self.pieces[-1].end), np.nan, np.float32)
        length = BLOCK_VALUES // len(self.raw.ch_names)
        with _reading(self.path, self.name):
            for first, stop, place in self.pieces:
                for start in range(first, stop, length):
                    block = self.raw.get_data(picks, start=start, stop=min(start + length, stop))
                    samples[:, start - first + place :][:, : block.shape[1]] = block * 1e6
        return samples

    def warn(self, cause: str, remedy: str) -> None:
        self.issues.append(DataIssue("warning", self.name, cause, remedy))


def open_eeg(path: Path, name: str, keep_after_pause: bool) -> EegFile:
    """Everything but the EEG's samples, so that what is too large is refused before it is in memory."""
    with _reading(path, name) as warned:
        opened = open_format(path, name)
        raw, rate_hz, count = opened.raw, opened.raw.info["sfreq"], int(opened.raw.n_times)
        marks = opened.marks + _trigger_marks(raw, is_bdf=path.suffix.lower() == ".bdf")
    pauses = {} if keep_after_pause else with_marked_pauses(opened.pauses, marks, rate_hz, count)
    pieces = lay_out(pauses, rate_hz, count, most_samples(rate_hz, len(raw.ch_names)))
    marks = placed([mark for mark in marks if not PAUSE.search(mark.text)], pieces, rate_hz)
    triggers_s = sorted(mark.onset_s for mark in marks if not NOT_A_TRIGGER.search(mark.text))
    bad_spans_s = [(onset, onset + length) for onset, length, text in marks if text.lower().startswith("bad")]
    file = EegFile(path, name, raw, pieces, triggers_s, bad_spans_s, opened.issues)
    if any("does not match the file size" in str(warning.message) for warning in warned):
        cause = f"Its length is not what its header says; the {count / rate_hz:.0f} s in it were read."
        file.warn(cause, "If it was cut short in copying, copy it again.")
    _report_pauses(file, pauses)
    return file


@contextmanager
def _reading(path: Path, name: str) -> Iterator[list[warnings.WarningMessage]]:
    try:
        import mne

        with warnings.catch_warnings(record=True) as warned, mne.use_log_level("warning"):
            warnings.simplefilter("always")
            yield warned
    except ImportError as error:
        raise BadFileError(name, "Reading EEG needs the `multimodal` extra.", INSTALL) from error
    except (BadFileError, MemoryError):
        raise
    # MNE reports a damaged header through whatever exception its parser happens to meet.
    except Exception as error:
        detail = " ".join(str(error).replace(str(path.parent), "").split())[:200] or type(error).__name__
        raise BadFileError(name, f"It cannot be read as {path.suffix} ({detail}).", EXPORT_AGAIN) from error


def _report_pauses(file: EegFile, pauses: Pauses) -> None:
    remedy = "If the steps' times count recorded time only, set eeg.keep_after_pause to true in study.yml."
    if untimed := pauses.keys() - {piece.first for piece in file.pieces}:
        cause = (
            f"Recording was interrupted at {min(untimed) / file.rate_hz:.1f} s for an unknown time, so "
            f"{file.raw.n_times / file.rate_hz - file.recorded_s:.1f} s after that cannot be put on the "
            "case's clock, and were left out."
        )
        has_no_segments = file.path.suffix.lower() == ".cnt" and not file.path.with_suffix(".seg").exists()
        copy = f"If the recorder wrote a .seg file, put it beside this one as {file.path.stem}.seg. "
        if file.recorded_s < SHORTEST_S:
            raise BadFileError(file.name, cause, copy * has_no_segments + remedy)
        file.warn(cause, copy * has_no_segments + remedy)
    if resumed := [
        piece for piece in file.pieces if piece.place > piece.first and piece.first not in untimed
    ]:
        cause = (
            f"Recording was paused at {resumed[0].first / file.rate_hz:.1f} s, and went on at "
            f"{resumed[0].place / file.rate_hz:.1f} s. In all, {file.duration_s - file.recorded_s:.1f} s "
            "count as unobserved."
        )
        file.warn(cause, remedy)


def _is_trigger(raw: Any) -> np.ndarray:
    return np.asarray(np.array(raw.get_channel_types()) == "stim")


def _trigger_marks(raw: Any, is_bdf: bool) -> list[EegMark]:
    """Where a trigger channel's code rises, and where BioSemi's recorder was resumed."""
    marks = set()
    for at in np.flatnonzero(_is_trigger(raw)):
        codes = raw.get_data([at])[0].astype(np.int32)
        is_status = is_bdf and raw.ch_names[at].lower() == "status"
        for text, bits in (("trigger", TRIGGER_BITS), ("boundary", NEW_EPOCH_BIT if is_status else 0)):
            onsets_s = (np.flatnonzero(np.diff(codes & bits) > 0) + 1) / raw.info["sfreq"]
            marks |= {EegMark(onset_s, 0, text) for onset_s in onsets_s.tolist()}
    return sorted(marks)
