"""What `opihouse check` can say of EEG and gaze files without preprocessing them."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from opihouse.building.context import Build
from opihouse.errors import DataIssue
from opihouse.jobs import run_jobs
from opihouse.physiology.eeg_channels import identify_channels
from opihouse.physiology.eeg_file import open_eeg
from opihouse.physiology.eeg_inspection import require_channels
from opihouse.physiology.fixation_filters import choose_sources, possible_sources
from opihouse.physiology.gaze_file import read_gaze
from opihouse.physiology.recordings import crashed, find_recordings, or_refusal
from opihouse.physiology.stored import Row
from opihouse.settings import Settings


def check_recordings(build: Build) -> tuple[list[str], list[DataIssue]]:
    """Gaze is read whole. Of an EEG, only its headers, marks and trigger channels are."""
    found, refused = find_recordings(build)
    files = [
        {"case_id": case_id, "signal": signal, "path": path, "source_file": build.study.relative(path)}
        for signal, paths in found.items()
        for case_id, path in paths.items()
    ]
    rows = list(run_jobs(partial(_look_at, build.settings), files, if_lost=crashed, in_turn=True))
    issues = [DataIssue(**issue) for row in refused for issue in row["issues"]]
    issues += [DataIssue(**issue | {"case_id": row["case_id"]}) for row in rows for issue in row["issues"]]
    _, unlike = choose_sources([row for row in rows if "exported_filter" in row], build.settings.gaze)
    lines = [f"{row['source_file']}: {row['described']}" for row in rows if "described" in row]
    return lines, issues + ([unlike] if unlike else [])


def _look_at(settings: Settings, row: Row) -> Row:
    describe = _describe_eeg if row["signal"] == "eeg" else _describe_gaze
    return or_refusal(lambda: row | describe(row["path"], row["source_file"], settings), row)


def _describe_eeg(path: Path, name: str, settings: Settings) -> Row:
    file = open_eeg(path, name, settings.eeg.keep_after_pause)
    # Leaving out the paper's eight channels never leaves none, so its montages are not needed.
    channels = identify_channels(file.labels, settings.eeg, {"paper116": [], "paper_excluded": []})
    require_channels(file, channels)
    described = (
        f"{file.duration_s:.1f} s at {file.rate_hz:g} Hz, {len(file.labels)} channels, "
        f"{len(file.triggers_s)} triggers"
    )
    return {"described": described, "issues": list(map(asdict, file.issues))}


def _describe_gaze(path: Path, name: str, settings: Settings) -> Row:
    file = read_gaze(path, name, settings.gaze)
    first_s, last_s = file.gaze.time_s[[0, -1]]
    rate_hz = 1 / file.gaze.interval_s
    described = f"{first_s:.1f} to {last_s:.1f} s at {rate_hz:.4g} Hz, {len(file.triggers_s)} triggers"
    return possible_sources(file) | {"described": described, "issues": list(map(asdict, file.issues))}
