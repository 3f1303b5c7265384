"""Finds a case's recordings, and the report cards that show it."""

import html
import re
from pathlib import Path

from opihouse.erasing.plan import Plan
from opihouse.kinematics.file_mappings import mapping_of
from opihouse.kinematics.recording_files import file_role
from opihouse.physiology.eeg_formats import files_of
from opihouse.readers.names import spelling_key
from opihouse.settings import Settings
from opihouse.study import RECORDING_FOLDERS

CARD_TITLE = re.compile(r"<title>Report card: (.*?)</title>")


def plan_recordings(plan: Plan, settings: Settings) -> None:
    for folder in sorted(plan.study.root.iterdir()):
        if folder.name.lower() not in RECORDING_FOLDERS or not folder.is_dir():
            continue
        paths = sorted(folder.iterdir())
        own = {path for path in paths if plan.is_named_by(_case_of(path, settings))}
        # A BrainVision header may name its other files freely, and even share them with another case.
        shared = {file for path in paths if path not in own for file in _companions(path)}
        others = {spelling_key(case_id) for case_id in plan.other_cases}
        own |= {file for path in own for file in _companions(path) if spelling_key(file.stem) not in others}
        for path in sorted(own):
            if path in shared:
                plan.left.append(f"{plan.study.relative(path)}: another recording reads it too.")
            else:
                plan.delete(path, "the whole folder" if path.is_dir() else "the whole file")


def _case_of(path: Path, settings: Settings) -> str | None:
    if path.is_dir():
        return path.name
    is_log = path.parent.name.lower() == "kinematics"
    return (file_role(path, mapping_of(path, settings.kinematics))[0] if is_log else None) or path.stem


def _companions(path: Path) -> list[Path]:
    return files_of(path)[1:] if path.is_file() else []


def plan_cards(plan: Plan) -> None:
    """A card plots each of its surgeon's cases without naming it."""
    surgeons = set(map(spelling_key, plan.surgeons))
    for path in sorted(plan.study.reports.rglob("*.htm*")):
        text = html.unescape(path.read_text("utf-8", "replace")) if path.is_file() else ""
        if not (title := CARD_TITLE.search(text)):
            continue
        if spelling_key(title[1]) in surgeons:
            plan.delete(path, "the card of the case's surgeon, which `opihouse report` writes again")
        elif not surgeons:
            plan.left.append(f"{plan.study.relative(path)}: it is not known whose case this was.")
