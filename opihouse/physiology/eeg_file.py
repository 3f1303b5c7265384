"""Reads EDF, BDF, BrainVision and ANT Neuro files through MNE."""

import re
import warnings
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology import INSTALL
from opihouse.readers.limits import MAX_RECORDING_S

SUFFIXES = (".edf", ".bdf", ".vhdr", ".cnt")
COMPANION_SUFFIXES = (".eeg", ".dat", ".vmrk", ".evt", ".seg", ".sen", ".trg", ".json")
EXPORT_AGAIN = "Copy or export the recording again."
MAX_VALUES = 2**31  # channels times samples: 9 hours of 128 channels at 512 Hz
LOWEST_RATE_HZ = 32
SHORTEST_S = 1
BLOCK_VALUES = 2**23
PAUSE = re.compile(r"(?i)^(new segment|bad.(boundary|disconnection)|amplifier)")
NOT_A_TRIGGER = re.compile(r"(?i)impedance|^(new segment|bad|edge|amplifier)")


@dataclass(frozen=True)
class EegFile:
    name: str
    labels: list[str]
    samples_uv: np.ndarray  # (channels, time), if the unit that the file states is right
    rate_hz: float
    started_at: datetime | None
    triggers_s: list[float]
    bad_spans_s: list[tuple[float, float]]
    issues: list[DataIssue]

    @property
    def duration_s(self) -> float:
        return self.samples_uv.shape[1] / self.rate_hz

    def warn(self, cause: str, remedy: str) -> None:
        self.issues.append(DataIssue("warning", self.name, cause, remedy))


def files_of(path: Path) -> list[Path]:
    """Every file that reading this one may open."""
    if path.suffix.lower() != ".vhdr":
        return [path]
    return [path, *filter(None, (_companion(path, "Data", ".eeg"), _companion(path, "Marker", ".vmrk")))]


def _companion(header: Path, kind: str, suffix: str) -> Path | None:
    """A renamed header still names its old companions, which may by now be another case's."""
    with header.open(encoding="utf-8", errors="replace") as file:
        named = re.search(rf"(?m)^{kind}File=(?:.*[/\\])?([^/\\\0\n]{{1,200}}?)\s*$", file.read(2**16))
    stated = [header.with_suffix(Path(named[1]).suffix), header.parent / named[1]] if named else []
    return next((path for path in (header.with_suffix(suffix), *stated) if path.is_file()), None)


def read_eeg(path: Path, name: str, keep_after_pause: bool) -> EegFile:
    try:
        import mne

        with warnings.catch_warnings(record=True) as warned, mne.use_log_level("warning"):
            warnings.simplefilter("always")
            raw = _open(path, name)
            _check_size(raw, name)
            labels, samples, triggers_s = _load(raw)
    except ImportError as error:
        raise BadFileError(name, "Reading EEG needs the `multimodal` extra.", INSTALL) from error
    except (BadFileError, MemoryError):
        raise
    # MNE reports a damaged header through whatever exception its parser happens to meet.
    except Exception as error:
        detail = " ".join(str(error).replace(str(path.parent), "").split())[:200] or type(error).__name__
        raise BadFileError(name, f"It cannot be read as {path.suffix} ({detail}).", EXPORT_AGAIN) from error

    marks = [(float(mark["onset"]), float(mark["duration"]), mark["description"]) for mark in raw.annotations]
    triggers_s += [onset for onset, _, text in marks if not NOT_A_TRIGGER.search(text)]
    bad_spans_s = [(onset, onset + length) for onset, length, text in marks if text.lower().startswith("bad")]
    rate_hz, started_at = float(raw.info["sfreq"]), raw.info["meas_date"]
    file = EegFile(name, labels, samples, rate_hz, started_at, sorted(triggers_s), bad_spans_s, [])
    if any("does not match the file size" in str(warning.message) for warning in warned):
        cause = f"Its length is not what its header says; the {file.duration_s:.0f} s in it were read."
        file.warn(cause, "If it was cut short in copying, copy it again.")
    pauses_s = [onset for onset, _, text in marks if PAUSE.search(text) and 0 < onset < raw.times[-1]]
    return _until(file, min(pauses_s)) if pauses_s and not keep_after_pause else file


def _until(file: EegFile, pause_s: float) -> EegFile:
    """The file closes up a pause, so later samples would be paired with earlier steps and gaze."""
    cause = (
        f"Recording was interrupted at {pause_s:.1f} s, so the {file.duration_s - pause_s:.1f} s after that "
        "cannot be put on the case's clock, and were left out."
    )
    remedy = "If the steps' times count recorded time only, set eeg.keep_after_pause to true in study.yml."
    if pause_s < SHORTEST_S:
        raise BadFileError(file.name, cause, remedy)
    file.warn(cause, remedy)
    return replace(
        file,
        samples_uv=file.samples_uv[:, : round(pause_s * file.rate_hz)],
        triggers_s=[time_s for time_s in file.triggers_s if time_s < pause_s],
    )


def _open(path: Path, name: str) -> Any:
    import mne

    suffix = path.suffix.lower()
    with path.open("rb") as file:
        head = file.read(256)
    if not head:
        raise BadFileError(name, "It is empty.", EXPORT_AGAIN)
    if suffix == ".vhdr":
        data = _companion(path, "Data", ".eeg")
        if data is None:
            raise BadFileError(name, "Its data file is missing.", f"Put that beside it as {path.stem}.eeg.")
        companions = {"data_fname": data, "marker_fname": _companion(path, "Marker", ".vmrk") or False}
        return mne.io.read_raw_brainvision(path, eog=(), overrides=companions)
    if suffix == ".cnt":
        import antio  # noqa: F401 (MNE would turn its absence into an error like any other)

        if head[:4] not in (b"RIFF", b"RF64"):
            cause = "It is not an ANT Neuro file; Neuroscan's .cnt is not read."
            raise BadFileError(name, cause, "Export it as EDF.")
        # antio's C library can crash on a cut file, and the build with it.
        if int.from_bytes(head[4 : 8 if head[:4] == b"RIFF" else 12], "little") > path.stat().st_size:
            raise BadFileError(name, "It is cut short.", EXPORT_AGAIN)
        return mne.io.read_raw_ant(path)
    if head[192:197] in (b"EDF+D", b"BDF+D"):
        cause = "It is discontinuous (EDF+D), so its samples cannot be put on the case's clock."
        raise BadFileError(name, cause, "Export it as one continuous recording.")
    if not head.startswith(b"\xffBIOSEMI" if suffix == ".bdf" else b"0"):
        cause = f"Its content is not {suffix[1:].upper()}."
        raise BadFileError(name, cause, "Give it the extension of its format, or export it again.")
    read = mne.io.read_raw_bdf if suffix == ".bdf" else mne.io.read_raw_edf
    return read(path, encoding="latin1")


def _check_size(raw: Any, name: str) -> None:
    rate_hz = raw.info["sfreq"]
    if rate_hz < LOWEST_RATE_HZ:
        cause = f"Its rate of {rate_hz:g} Hz is too low for EEG."
        raise BadFileError(name, cause, f"Export it at {LOWEST_RATE_HZ} Hz or more.")
    if raw.n_times < SHORTEST_S * rate_hz:
        raise BadFileError(name, f"It lasts under {SHORTEST_S} s.", EXPORT_AGAIN)
    if int(raw.n_times) * len(raw.ch_names) > MAX_VALUES or raw.n_times > MAX_RECORDING_S * rate_hz:
        cause = f"It holds over {MAX_VALUES:,} values or {MAX_RECORDING_S // 3600} hours."
        raise BadFileError(name, cause, "Export a shorter stretch, or at a lower rate.")


def _load(raw: Any) -> tuple[list[str], np.ndarray, list[float]]:
    """The labels, the samples as float32 (half of what MNE would hold), and the trigger channels' onsets."""
    is_trigger = np.array(raw.get_channel_types()) == "stim"
    samples = np.empty(((~is_trigger).sum(), raw.n_times), np.float32)
    codes = np.empty((is_trigger.sum(), raw.n_times), np.uint16)
    length = BLOCK_VALUES // len(is_trigger)
    for start in range(0, raw.n_times, length):
        block = raw.get_data(start=start, stop=min(start + length, raw.n_times))
        samples[:, start : start + length] = block[~is_trigger] * 1e6
        # BioSemi keeps the amplifier's state in the bits above the 16 of the trigger.
        codes[:, start : start + length] = block[is_trigger].astype(np.int64) & 0xFFFF
    onsets = np.flatnonzero((codes[:, 1:] > codes[:, :-1]).any(axis=0)) + 1
    return np.array(raw.ch_names)[~is_trigger].tolist(), samples, (onsets / raw.info["sfreq"]).tolist()
