"""Matches the files in a per-case folder to cases."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import filterfalse
from pathlib import Path

from opihouse.case_folders import CaseFolder
from opihouse.errors import DataIssue
from opihouse.readers.file_kinds import is_clutter
from opihouse.readers.names import spelling_key, unknown_case
from opihouse.settings import Settings
from opihouse.study import Study

CasePaths = dict[str, tuple[Path, ...]]


def find_recordings(
    study: Study, settings: Settings, folder: CaseFolder, case_ids: Collection[str]
) -> tuple[CasePaths, list[DataIssue]]:
    """Each case's file, or its file for each part. A case with two rival files gets none."""
    exact, spellings = set(case_ids), defaultdict(list)
    for case_id in exact:
        spellings[spelling_key(case_id)].append(case_id)
    found: dict[str, list[tuple[str | None, Path]]] = defaultdict(list)
    issues = []
    for path in filterfalse(is_clutter, folder.contents(study)):
        name, (named, part) = study.relative(path), folder.role(path, settings)
        if re.search("[\ud800-\udfff]", path.name):
            cause = "This is not read, because its name is not in UTF-8."
            issues.append(DataIssue("error", name, cause, "Rename it after its case."))
        elif not _is_recording(folder, path, part):
            if path.suffix.lower() not in folder.companion_suffixes:
                issues.append(DataIssue("warning", name, "This is not read.", _how_to_name(folder)))
        elif len(cases := [named] if named in exact else spellings[spelling_key(named)]) == 1:
            found[cases[0]].append((part, path))
        else:
            cause = f"This recording is left out for being named after {unknown_case(named, case_ids)}"
            remedy = "Rename the file, or add the case to cases."
            issues.append(DataIssue("error", name, cause, remedy, case_id=named))
    recordings = {}
    for case_id, files in sorted(found.items()):
        parts, paths = zip(*files, strict=True)
        if len(files) > 1 and (None in parts or len(set(parts)) < len(files)):
            names = ", ".join(path.name for path in paths)
            cause = f"The case has several recordings ({names}), so none is used."
            remedy = f"Keep one, and move the rest out of {folder.name}/."
            issues.append(DataIssue("error", study.relative(paths[0]), cause, remedy, case_id=case_id))
        else:
            recordings[case_id] = paths
    return recordings, issues


def _is_recording(folder: CaseFolder, path: Path, part: str | None) -> bool:
    if path.is_dir():
        return folder.folder_mark is not None and any(path.glob(folder.folder_mark))
    # Reading a pipe or a device might never end. A broken link is reported when it is opened.
    if path.exists() and not path.is_file():
        return False
    return part is not None or path.suffix.lower() in folder.suffixes


def _how_to_name(folder: CaseFolder) -> str:
    as_folder = f" It can also be a folder of that name that holds {folder.folder_mark}."
    return (
        f"A recording goes directly in {folder.name}/, named after its case and ending in one of "
        f"{', '.join(folder.suffixes)}.{as_folder if folder.folder_mark else ''}"
    )
