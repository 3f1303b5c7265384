"""Finds a study's EEG and gaze files, and preprocesses each new or changed one into the store."""

import errno
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from opihouse.building.context import Build
from opihouse.building.store import signature
from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology import eeg_file, gaze_file
from opihouse.physiology.eeg_channels import Montages
from opihouse.physiology.stored import Row, StoredRecording
from opihouse.progress import with_progress
from opihouse.readers.names import unknown_case
from opihouse.readers.tables import is_clutter
from opihouse.study import Study
from opihouse_udfs.jobs import run_jobs

# Below this, starting processes takes longer than it saves; above the other, they would not fit in memory.
PARALLEL_BYTES = 64 * 2**20
AT_ONCE_BYTES = 2**30


class Job(NamedTuple):
    study: Study
    row: Row
    files: list[Path]
    stamp: object
    prepare: Callable[[StoredRecording], None]
    stored: StoredRecording


def load_recordings(build: Build, montages: Montages) -> list[Row]:
    """One row per file in eeg/ and gaze/. That of an unusable file holds only its issues."""
    rows: list[Row] = []
    found = {
        signal: _find_files(build, signal, suffixes, rows)
        for signal, suffixes in (("eeg", eeg_file.SUFFIXES), ("gaze", gaze_file.SUFFIXES))
    }
    rows += _unknown_offsets(build)
    eeg = {row["case_id"]: row for row in _run("Preprocessing EEG", _eeg_jobs(build, found["eeg"], montages))}
    for case_id, row in eeg.items():
        if "store_name" in row:
            offsets_s = build.settings.eeg.offsets_s
            start_s = offsets_s.get(case_id, 0.0)
            row |= {"start_s": start_s, "stop_s": start_s + row["duration_s"], "model_start_s": start_s}
            row |= {"offset_s": start_s, "alignment": "stated_offset" if case_id in offsets_s else "assumed"}
    return [*rows, *eeg.values(), *_run("Preprocessing gaze", _gaze_jobs(build, found["gaze"], eeg))]


def _find_files(build: Build, signal: str, suffixes: tuple[str, ...], refused: list[Row]) -> dict[str, Path]:
    study, by_case = build.study, defaultdict(list)
    cases = set(build.tables.cases["case_id"].to_pylist())
    for path in sorted(filterfalse(is_clutter, (study.root / signal).glob("*"))):
        if path.suffix.lower() in suffixes and not path.is_dir():
            by_case[unicodedata.normalize("NFC", path.stem)].append(path)
        elif not _is_companion(path):
            remedy = f"Recordings lie directly in {signal}/, as <case_id> with one of {', '.join(suffixes)}."
            refused.append(_refusal(DataIssue("warning", study.relative(path), "It was not read.", remedy)))
    usable = {}
    for case_id, paths in by_case.items():
        name = study.relative(paths[0])
        if case_id not in cases:
            cause, remedy = (
                f"It is named after {unknown_case(case_id, cases)}",
                "Add it to the cases table, or rename the file.",
            )
            refused.append(_refusal(DataIssue("error", name, cause, remedy)))
        elif len(paths) > 1:
            cause = f"The case has {len(paths)} recordings: {', '.join(path.name for path in paths)}."
            refused.append(_refusal(DataIssue("error", name, cause, "Keep one.", case_id=case_id)))
        else:
            usable[case_id] = paths[0]
    return usable


def _is_companion(path: Path) -> bool:
    return path.parent.name == "eeg" and path.suffix.lower() in eeg_file.COMPANION_SUFFIXES


def _refusal(issue: DataIssue) -> Row:
    return {"issues": [asdict(issue)]}


def _unknown_offsets(build: Build) -> Iterator[Row]:
    cases = build.tables.cases["case_id"].to_pylist()
    for signal, settings in (("eeg", build.settings.eeg), ("gaze", build.settings.gaze)):
        if unknown := sorted(settings.offsets_s.keys() - cases):
            cause = f"{signal}.offsets_s names cases that do not exist: {', '.join(unknown)}."
            yield _refusal(DataIssue("warning", "study.yml", cause, "Correct the ids, in quotes."))


def _eeg_jobs(build: Build, paths: dict[str, Path], montages: Montages) -> Iterator[Job]:
    settings = build.settings.eeg
    key = settings.model_dump_json(exclude={"offsets_s"}), montages
    for case_id, path in paths.items():
        prepare = partial(_prepare, "eeg", path, build.study.relative(path), settings, montages)
        yield _job(build, case_id, path, eeg_file.files_of, key, prepare)


def _gaze_jobs(build: Build, paths: dict[str, Path], eeg_rows: dict[str, Row]) -> Iterator[Job]:
    shared, rate_hz = build.settings.gaze, build.settings.eeg.model_rate_hz
    for case_id, path in paths.items():
        offset_s = shared.offsets_s.get(case_id, shared.offset_s)
        settings = shared.model_copy(update={"offset_s": offset_s, "offsets_s": {}})
        eeg = eeg_rows.get(case_id)
        if eeg is not None:
            clock = ("start_s", "stop_s", "duration_s", "model_rate_hz", "triggers_s", "started_at")
            eeg = {name: eeg[name] for name in clock if name in eeg}
        prepare = partial(_prepare, "gaze", path, build.study.relative(path), settings, eeg, rate_hz)
        yield _job(
            build, case_id, path, lambda path: [path], (settings.model_dump_json(), eeg, rate_hz), prepare
        )


def _prepare(signal: str, *arguments: Any) -> None:
    # Signal processing takes a second to import, which a build with nothing new is spared.
    from opihouse.physiology.eeg_preparation import prepare_eeg
    from opihouse.physiology.gaze_preparation import prepare_gaze

    (prepare_eeg if signal == "eeg" else prepare_gaze)(*arguments)


def _job(
    build: Build,
    case_id: str,
    path: Path,
    files_of: Callable[[Path], list[Path]],
    key: object,
    prepare: Callable[[StoredRecording], None],
) -> Job:
    try:
        files = files_of(path)
        stamp: object = signature(build.study, files)
    except OSError:
        files, stamp = [], None  # reading it will say what is wrong
    signal = path.parent.name
    row = {"case_id": case_id, "signal": signal, "source_file": build.study.relative(path)}
    return Job(
        build.study,
        row,
        files,
        stamp,
        prepare,
        StoredRecording(build.store.claim(signal, case_id, stamp, key)),
    )


def _run(label: str, all_jobs: Iterable[Job]) -> list[Row]:
    done: list[Job] = []
    pending: list[Job] = []
    for job in all_jobs:
        (done if job.stored.summary_file.exists() and job.stored.signal_file.exists() else pending).append(
            job
        )
    rows = [_row(job) for job in done]
    if pending:
        sizes = [sum(file.stat().st_size for file in job.files) for job in pending]
        is_parallel = sum(sizes) >= PARALLEL_BYTES and max(sizes) * (os.cpu_count() or 1) <= AT_ONCE_BYTES
        # Never threads: MNE reports through warnings, whose capture is shared by a whole process.
        results = run_jobs(_work, pending, "processes" if is_parallel else "in_turn", if_lost=_crashed)
        rows += with_progress(results, len(pending), label, "file")
    for row in rows:
        row["issues"] = [issue | {"case_id": row["case_id"]} for issue in row["issues"]]
    return rows


def _row(job: Job) -> Row:
    return (
        job.row
        | job.stored.summary()
        | {"store_name": job.stored.stem.relative_to(job.study.store).as_posix()}
    )


def _crashed(job: Job) -> Row:
    cause = "Reading it crashed the reader, or took more memory than there is."
    remedy = "Export it again, in another format or as a shorter stretch."
    return job.row | _refusal(DataIssue("error", job.row["source_file"], cause, remedy))


def _work(job: Job) -> Row:
    name = job.row["source_file"]
    try:
        job.prepare(job.stored)
        if signature(job.study, job.files) == job.stamp:
            return _row(job)
        job.stored.summary_file.unlink()
        issue = DataIssue(
            "error", name, "It changed while it was being read.", "Build again once it is complete."
        )
    except BadFileError as error:
        issue = error.issue
    except MemoryError:
        issue = DataIssue("error", name, "It does not fit in memory.", "Export a shorter stretch of it.")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        issue = DataIssue(
            "error", name, f"It cannot be opened: {error.strerror}.", "Check the file and its access."
        )
    return job.row | _refusal(issue)
