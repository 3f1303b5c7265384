"""Match the files in `kinematics/` to cases."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from opihouse.errors import DataIssue
from opihouse.kinematics.file_mappings import mapping_of, matches
from opihouse.readers.names import quoted, spelling_key, unknown_case
from opihouse.readers.tabular.any_format import SUFFIXES, is_clutter
from opihouse.settings import Settings
from opihouse.settings.files import LogMapping
from opihouse.study import Study


def file_role(path: Path, settings: LogMapping) -> tuple[str | None, str | None]:
    """The case id in a file's name, and the pattern of `tracks` that the name follows, if any."""
    name = unicodedata.normalize("NFC", path.name)
    patterns = {track.file for track in settings.tracks.values() if track.file}
    for pattern in sorted(patterns, key=lambda each: (-len(each), each)):
        before, after = map(re.escape, pattern.split("{case_id}"))
        if match := re.fullmatch(f"{before}(.+){after}", name, re.IGNORECASE):
            return match[1], pattern
    return Path(name).stem.strip() if path.suffix.lower() in SUFFIXES else None, None


def find_recordings(
    study: Study, settings: Settings, case_ids: Collection[str]
) -> tuple[dict[str, tuple[Path, ...]], list[DataIssue]]:
    """Each case's file, or its file per arm. A case with two rival files gets none."""
    exact = set(case_ids)
    spellings = defaultdict(list)
    for case_id in exact:
        spellings[spelling_key(case_id)].append(case_id)
    found: dict[str, list[tuple[str | None, Path]]] = defaultdict(list)
    issues = []
    folders = [path for path in study.root.iterdir() if path.name.lower() == "kinematics" and path.is_dir()]
    listed = sorted(path for folder in folders for path in folder.iterdir() if not is_clutter(path))
    for key in settings.kinematics.files:
        if not any(matches(key, path) for path in listed):
            cause = f"kinematics.files has settings for {quoted(key)}, which names no file in kinematics/."
            issues.append(DataIssue("warning", "study.yml", cause, "Correct the name, or remove it."))
    for path in listed:
        named, pattern = file_role(path, mapping_of(path, settings.kinematics))
        if re.search("[\ud800-\udfff]", path.name):
            cause = "This is not read, because its name is not in UTF-8."
            issues.append(DataIssue("error", study.relative(path), cause, "Rename it after its case."))
        # Reading a pipe or a device might never end. A broken link is reported when it is opened.
        elif named is None or (path.exists() and not path.is_file()):
            remedy = (
                "A recording goes directly in kinematics/, "
                f"named after its case and ending in one of {', '.join(SUFFIXES)}."
            )
            issues.append(DataIssue("warning", study.relative(path), "This is not read.", remedy))
        elif named in exact or len(spellings[spelling_key(named)]) == 1:
            found[named if named in exact else spellings[spelling_key(named)][0]].append((pattern, path))
        else:
            cause = f"This recording is left out for being named after {unknown_case(named, case_ids)}"
            issues.append(
                DataIssue(
                    "error",
                    study.relative(path),
                    cause,
                    "Rename the file, or add the case to cases.",
                    case_id=named,
                )
            )
    recordings = {}
    for case_id, files in found.items():
        patterns, paths = zip(*files, strict=True)
        if len(files) > 1 and (None in patterns or len(set(patterns)) < len(files)):
            cause = (
                f"The case has several recordings ({', '.join(path.name for path in paths)}), "
                "so none is used."
            )
            issues.append(
                DataIssue(
                    "error",
                    study.relative(paths[0]),
                    cause,
                    "Keep one, and move the rest out of kinematics/.",
                    case_id=case_id,
                )
            )
        else:
            recordings[case_id] = paths
    return recordings, issues
