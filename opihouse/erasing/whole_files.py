"""Finds a case's recordings, and the report cards that show it."""

import html
import re
from pathlib import Path

from opihouse.case_folders import RECORDING_FOLDERS, CaseFolder
from opihouse.erasing.plan import ErasurePlan
from opihouse.readers.names import spelling_key
from opihouse.settings import Settings

CARD_TITLE = re.compile(r"<title>Report card: (.*?)</title>")


def plan_recordings(plan: ErasurePlan, settings: Settings) -> None:
    for folder in RECORDING_FOLDERS.values():
        paths = folder.contents(plan.study)
        own = {path for path in paths if plan.is_named_by(folder.role(path, settings)[0])}
        # A BrainVision header may name its other files freely, and even share them with another case.
        shared = {file for path in paths if path not in own for file in _companions(folder, path)}
        companions = {file for path in own for file in _companions(folder, path)}
        own |= {file for file in companions if spelling_key(file.stem) not in plan.other_keys}
        for path in sorted(own):
            if path in shared:
                plan.left.append(f"{plan.study.relative(path)}: another recording reads it too.")
            else:
                plan.delete(path, "the whole folder" if path.is_dir() else "the whole file")


def _companions(folder: CaseFolder, path: Path) -> list[Path]:
    return folder.files(path)[1:] if path.is_file() else []


def plan_cards(plan: ErasurePlan) -> None:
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
