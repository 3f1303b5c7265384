"""Which of the settings under `kinematics` apply to one log, and how messages advise changing them."""

import json
import re
import unicodedata
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from opihouse.kinematics.imported_logs import is_imported
from opihouse.settings.input_files import FileMapping, LogMapping, RecordingSettings


def matches(pattern: str, path: PurePath) -> bool:
    """Whether a key of `kinematics.files` names this file, with or without its ending."""
    # Brackets are common in names, so only * and ? are special.
    wanted = pattern.casefold().replace("[", "[[]")
    names = (unicodedata.normalize("NFC", name).casefold() for name in (path.name, path.stem))
    return any(fnmatchcase(name, wanted) for name in names)


def mapping_of(path: Path, settings: RecordingSettings) -> FileMapping:
    """The study's mapping, changed by each entry that names the file. The most exact has the last word."""
    mapping = FileMapping.model_construct(
        **{name: getattr(settings, name) for name in LogMapping.model_fields}
    )
    if settings.model_fields_set - {"checks", "files"} and is_imported(path):
        mapping = FileMapping(checks=settings.checks)
    entries = [(pattern, entry) for pattern, entry in settings.files.items() if matches(pattern, path)]
    entries.sort(key=lambda each: (not each[1].tracks, "*" not in each[0], len(each[0])))
    for _, entry in entries:
        if entry.tracks:  # another robot, of which the first one's units and columns say nothing
            mapping = FileMapping(checks=mapping.checks)
        stated = {name: getattr(entry, name) for name in entry.model_fields_set}
        for name in stated.keys() & {"time", "checks"}:
            changes = stated[name].model_dump(exclude_unset=True)
            stated[name] = getattr(mapping, name).model_copy(update=changes)
        mapping = mapping.model_copy(update=stated)
    return mapping


def arm_of(path: Path, mapping: LogMapping) -> tuple[str, str] | None:
    """For a log of one arm: the case id in its name, and the file pattern of `tracks` that it follows."""
    name = unicodedata.normalize("NFC", path.name)
    patterns = {track.file for track in mapping.tracks.values() if track.file}
    for pattern in sorted(patterns, key=lambda each: (-len(each), each)):
        before, after = map(re.escape, pattern.split("{case_id}"))
        if match := re.fullmatch(f"{before}(.+){after}", name, re.IGNORECASE):
            return match[1], pattern
    return None


def for_file(file: str, setting: str) -> str:
    """Words that give one log a setting, and so leave the others as they are."""
    name = json.dumps(PurePath(file).name, ensure_ascii=False)
    return f"add `{name}: {{{setting}}}` under kinematics.files in study.yml"
