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
from opihouse.jobs import run_jobs
from opihouse.physiology import eeg_formats, gaze_file, glasses3
from opihouse.physiology.eeg_channels import Montages
from opihouse.physiology.fixation_filters import Source, choose_sources, own_source
from opihouse.physiology.stored import Row, StoredRecording
from opihouse.progress import with_progress
from opihouse.readers.names import unknown_case
from opihouse.readers.tabular.any_format import is_clutter
from opihouse.study import Study

# Recordings that together exceed this would not fit in memory.
AT_ONCE_BYTES = 2**30
GZIP_RATIO = 4  # a guess, which decides only how many files are read at once


class Job(NamedTuple):
    study: Study
    row: Row
    files: list[Path]
    stamp: object
    prepare: Callable[[StoredRecording], None]
    stored: StoredRecording


def load_recordings(build: Build, montages: Montages) -> list[Row]:
    """One row per file in eeg/ and gaze/. That of an unusable file holds only its issues."""
    found, rows = find_recordings(build)
    eeg = {row["case_id"]: row for row in _run("Preprocessing EEG", _eeg_jobs(build, found["eeg"], montages))}
    for case_id, row in eeg.items():
        if "store_name" in row:
            offsets_s = build.settings.eeg.offsets_s
            start_s = offsets_s.get(case_id, 0.0)
            row |= {"start_s": start_s, "stop_s": start_s + row["duration_s"], "model_start_s": start_s}
            row |= {"offset_s": start_s, "alignment": "stated_offset" if case_id in offsets_s else "assumed"}
    return [*rows, *eeg.values(), *_load_gaze(build, found["gaze"], eeg)]


def find_recordings(build: Build) -> tuple[dict[str, dict[str, Path]], list[Row]]:
    """The paths by signal and case, and a row of issues for each that no case can use."""
    refused: list[Row] = []
    found = {
        signal: _find_files(build, signal, suffixes, refused)
        for signal, suffixes in (("eeg", eeg_formats.SUFFIXES), ("gaze", gaze_file.SUFFIXES))
    }
    return found, [*refused, *_unknown_offsets(build)]


def _load_gaze(build: Build, paths: dict[str, Path], eeg: dict[str, Row]) -> list[Row]:
    """A file's fixation filter is known only once it is read, so those that must change are done twice."""
    settings = build.settings.gaze
    rows = {row["case_id"]: row for row in _run("Preprocessing gaze", _gaze_jobs(build, paths, eeg, {}))}
    usable = [rows[case_id] for case_id in paths if "store_name" in rows[case_id]]
    sources, issue = choose_sources(usable, settings)
    changed = {
        row["case_id"]: source
        for row, source in zip(usable, sources, strict=True)
        if source != own_source(row, settings)
    }
    again = _gaze_jobs(build, {case_id: paths[case_id] for case_id in changed}, eeg, changed)
    rows |= {row["case_id"]: row for row in _run("Finding fixations", again)}
    return [*rows.values(), *([_refusal(issue)] if issue else [])]


def _find_files(build: Build, signal: str, suffixes: tuple[str, ...], refused: list[Row]) -> dict[str, Path]:
    study, by_case = build.study, defaultdict(list)
    cases = set(build.tables.cases["case_id"].to_pylist())
    for path in sorted(filterfalse(is_clutter, (study.root / signal).glob("*"))):
        if path.suffix.lower() in suffixes and not path.is_dir():
            by_case[unicodedata.normalize("NFC", path.stem)].append(path)
        elif signal == "gaze" and any(path.glob(glasses3.GAZE)):
            by_case[unicodedata.normalize("NFC", path.name)].append(path)
        elif not _is_companion(path):
            remedy = f"Recordings lie directly in {signal}/, as <case_id> with one of {', '.join(suffixes)}."
            if signal == "gaze":
                remedy += f" One from Tobii Glasses 3 is a folder <case_id> that holds {glasses3.GAZE}."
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
    return path.parent.name == "eeg" and path.suffix.lower() in eeg_formats.COMPANION_SUFFIXES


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
        yield _job(build, case_id, path, eeg_formats.files_of, key, prepare)


def _gaze_jobs(
    build: Build, paths: dict[str, Path], eeg_rows: dict[str, Row], sources: dict[str, Source]
) -> Iterator[Job]:
    shared, rate_hz = build.settings.gaze, build.settings.eeg.model_rate_hz
    for case_id, path in paths.items():
        offset_s = shared.offsets_s.get(case_id, shared.offset_s)
        settings = shared.model_copy(update={"offset_s": offset_s, "offsets_s": {}})
        eeg = eeg_rows.get(case_id)
        if eeg is not None:
            clock = ("start_s", "stop_s", "duration_s", "model_rate_hz", "triggers_s", "started_at")
            eeg = {name: eeg[name] for name in clock if name in eeg}
        others = eeg, rate_hz, sources.get(case_id)
        prepare = partial(_prepare, "gaze", path, build.study.relative(path), settings, *others)
        yield _job(build, case_id, path, glasses3.files_of, (settings.model_dump_json(), *others), prepare)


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
        sizes = [sum(map(_unpacked_bytes, job.files)) for job in pending]
        in_turn = max(sizes) * (os.cpu_count() or 1) > AT_ONCE_BYTES
        results = run_jobs(_work, pending, if_lost=lambda job: crashed(job.row), in_turn=in_turn)
        rows += with_progress(results, len(pending), label, "file")
    for row in rows:
        row["issues"] = [issue | {"case_id": row["case_id"]} for issue in row["issues"]]
    return rows


def _unpacked_bytes(file: Path) -> int:
    return file.stat().st_size * (GZIP_RATIO if file.suffix.lower() == ".gz" else 1)


def _row(job: Job) -> Row:
    return (
        job.row
        | job.stored.summary()
        | {"store_name": job.stored.stem.relative_to(job.study.store).as_posix()}
    )


def crashed(row: Row) -> Row:
    cause = "Reading it crashed the reader, or took more memory than there is."
    remedy = "Export it again, in another format or as a shorter stretch."
    return row | _refusal(DataIssue("error", row["source_file"], cause, remedy))


def _work(job: Job) -> Row:
    def prepared() -> Row:
        job.prepare(job.stored)
        if signature(job.study, job.files) == job.stamp:
            return _row(job)
        job.stored.summary_file.unlink()
        cause = "It changed while it was being read."
        raise BadFileError(job.row["source_file"], cause, "Build again once it is complete.")

    return or_refusal(prepared, job.row)


def or_refusal(read: Callable[[], Row], row: Row) -> Row:
    """What `read` gives, or else the file's `row` with the reason that it cannot be used."""
    name = row["source_file"]
    try:
        return read()
    except BadFileError as error:
        issue = error.issue
    except MemoryError:
        issue = DataIssue("error", name, "It does not fit in memory.", "Export a shorter stretch of it.")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        cause = f"It cannot be opened: {error.strerror}."
        issue = DataIssue("error", name, cause, "Check the file and its access.")
    # How NumPy and SciPy refuse values that no reader foresaw.
    except (ValueError, ArithmeticError) as error:
        cause = f"Its values cannot be processed ({' '.join(str(error).split())[:200]})."
        issue = DataIssue("error", name, cause, "Export it again.")
    return row | _refusal(issue)
