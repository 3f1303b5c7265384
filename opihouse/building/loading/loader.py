"""Reads each new or changed recording of a per-case folder once, into the store."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import polars as pl
from pydantic_core import to_jsonable_python

from opihouse.building.store import Store
from opihouse.building.versions import code_version
from opihouse.case_folders import CaseFolder
from opihouse.case_folders.file_matching import CasePaths, find_recordings
from opihouse.errors import BadFileError, DataIssue
from opihouse.files import write_whole
from opihouse.jobs import run_jobs
from opihouse.progress import with_progress
from opihouse.readers.names import quoted
from opihouse.readers.prepared import Prepared, Row
from opihouse.settings import Settings
from opihouse.study import Study

# What any read function may draw on, besides its own package and its folder's libraries.
SHARED_CODE = (
    __name__,
    "opihouse.errors",
    "opihouse.files",
    "opihouse.readers",
    "opihouse.settings",
    "opihouse.study",
    "opihouse_udfs",
)
SHARED_LIBRARIES = ("chardet", "numpy", "polars", "pyarrow", "python-calamine", "python-dateutil", "scipy")

Signature = list[tuple[str, int, int, int]]


@dataclass(frozen=True)
class Loader:
    study: Study
    settings: Settings
    case_ids: set[str]
    is_check: bool
    issues: list[DataIssue] = field(default_factory=list)
    """Those that belong to no recording's row."""

    def find(self, folder: CaseFolder) -> CasePaths:
        found, issues = find_recordings(self.study, self.settings, folder, self.case_ids)
        self.issues.extend(issues)
        return found

    def load(
        self,
        folder: CaseFolder,
        found: CasePaths,
        options_of: Callable[[str], tuple[object, ...]],
        variants: Mapping[str, str] | None = None,
    ) -> dict[str, Row]:
        """Each case's row. That of an unusable recording has no `store_name`, only issues.

        `options_of(case_id)` gives the read function's further arguments. A case is read again when they
        change. A case's variant is a last argument, whose result is kept beside the plain one.
        """
        version = code_version(folder.package, *SHARED_CODE, libraries=SHARED_LIBRARIES + folder.libraries)
        store, rows, pending = Store(self.study), {}, []
        for case_id, paths in found.items():
            signature, options = _signature(self.study, folder, paths), options_of(case_id)
            stem = store.path(folder.name, case_id, version, signature, to_jsonable_python(options))
            if variants:
                stem, options = stem.with_suffix(f".{variants[case_id]}"), (*options, variants[case_id])
            stored = (Path(f"{stem}{suffix}") for suffix in (".json", *folder.stored_suffixes))
            if not self.is_check and all(map(Path.exists, stored)):
                rows[case_id] = json.loads(Path(f"{stem}.json").read_bytes())
            else:
                pending.append(
                    _Job(self.study, folder, case_id, paths, options, signature, stem, self.is_check)
                )
        largest_bytes = max((sum(file[1] for file in job.signature) for job in pending), default=0)
        in_turn = largest_bytes * (os.cpu_count() or 1) > folder.at_once_bytes
        results = run_jobs(_load, pending, if_lost=_lost, in_turn=in_turn)
        for row in with_progress(results, len(pending), f"Reading {folder.name}/", "file"):
            rows[row["case_id"]] = row
        return {case_id: rows[case_id] for case_id in found}


class _Job(NamedTuple):
    study: Study
    folder: CaseFolder
    case_id: str
    paths: tuple[Path, ...]
    options: tuple[object, ...]
    signature: Signature
    stem: Path
    is_check: bool

    def row(self, issues: list[DataIssue]) -> Row:
        return {
            "case_id": self.case_id,
            "source_file": self.study.relative(self.paths[0]),
            "issues": [asdict(replace(issue, case_id=self.case_id)) for issue in issues],
        }

    def refusal(self, cause: str, remedy: str) -> Row:
        """For a cause that need not lie in the file, so that the next build tries it again."""
        issue = DataIssue("error", self.study.relative(self.paths[0]), cause, remedy)
        return self.row([issue]) | {"is_worth_retrying": True}


def _signature(study: Study, folder: CaseFolder, paths: tuple[Path, ...]) -> Signature:
    """Changes when a file does. Copying tools restore the modification time, but not the change time."""
    try:
        stats = [(study.relative(file), file.stat()) for path in paths for file in folder.files(path)]
    except OSError:
        return []  # Reading it will say what is wrong.
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]


def _load(job: _Job) -> Row:
    """Whatever a file holds, it costs only its case. A store that cannot be written stops the build."""
    read = resolve_name((job.is_check and job.folder.glance) or job.folder.read)
    try:
        prepared: Prepared = read(job.study, job.paths, *job.options)
    except BadFileError as error:
        return job.row([error.issue])
    except MemoryError:
        return _lost(job)
    except OSError as error:
        return job.refusal(
            f"It cannot be opened: {error.strerror or error}.", "Check the file and its access."
        )
    except (Exception, pl.exceptions.PanicException) as error:
        cause = f"Reading it failed unexpectedly ({quoted(f'{type(error).__name__}: {error}')})."
        return job.refusal(cause, "Export it again, and report this if it persists.")
    if _signature(job.study, job.folder, job.paths) != job.signature:
        return job.refusal("It changed while it was being read.", "Build again once it is complete.")
    row = prepared.row | job.row(prepared.issues)
    row |= {"description": prepared.description, "store_name": Store(job.study).name(job.stem)}
    if not job.is_check:
        job.stem.parent.mkdir(parents=True, exist_ok=True)
        try:
            if prepared.save:
                prepared.save(job.stem)
        except MemoryError:
            return _lost(job)
        # Last, so that the other files are there wherever this one is.
        write_whole(Path(f"{job.stem}.json"), json.dumps(row))
    return row


def _lost(job: _Job) -> Row:
    return job.refusal(
        "Reading it took more memory than there is, or crashed the reader.",
        "Export it again: in another format, at a lower rate, with fewer columns or as a shorter stretch. "
        "Or build on a machine with more memory.",
    )
