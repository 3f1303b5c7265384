"""The PhysioNet data set of EEG and eye gaze in robot-assisted surgery, with its performance scores."""

import re
import shutil
from collections import defaultdict
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.source_files import SourceFile
from opihouse.readers.tabular.any_format import read_table
from opihouse.readers.tabular.decoding import decode

SCORES, TASKS = "performancescores.csv", "table1.csv"
# Subject, task and try. A few names have a space after an underscore, or end in -1.
RECORDING = re.compile(r"(?i)(\d+)_ ?(\d+)_ ?(\d+)(?:-\d+)?\.(edf|csv)")
FOLDERS = {"edf": "eeg", "csv": "gaze"}
TASK_NAME = re.compile(r"([A-Z][A-Za-z0-9 ]+?) *\((\d+)\)")


class TrialId(NamedTuple):
    subject: int
    task: int
    attempt: int

    def __str__(self) -> str:
        return "_".join(map(str, self))


class Listed(NamedTuple):
    files: set[str]
    score: float | None
    surgeon: dict[str, str | None]


def wanted(name: PurePosixPath) -> bool:
    return name.name.lower() in (SCORES, TASKS) or RECORDING.fullmatch(name.name) is not None


def read(files: list[SourceFile], out: Contribution) -> None:
    by_name = {file.name.name.lower(): file for file in files}
    listed = _read_scores(by_name[SCORES]) if SCORES in by_name else {}
    tasks = _read_tasks(by_name[TASKS]) if TASKS in by_name else {}
    recordings: dict[tuple[TrialId, str], list[SourceFile]] = defaultdict(list)
    for file in files:
        if match := RECORDING.fullmatch(file.name.name):
            recordings[TrialId(*map(int, match.groups()[:3])), match[4].lower()].append(file)
        elif not wanted(file.name):
            out.skip(file.name, "It is not named <subject>_<task>_<try>.edf or .csv.")

    imported = set()
    for (trial, suffix), candidates in sorted(recordings.items()):
        if chosen := _choose(trial, candidates, listed, out):
            out.add_file(f"{FOLDERS[suffix]}/{trial}.{suffix}", partial(shutil.copyfile, chosen.path))
            imported.add(trial)
    for trial in sorted(imported):
        _add_case(trial, listed.get(trial), tasks.get(trial.task, f"Task {trial.task}"), out)
    if imported and not listed:
        out.note("PerformanceScores.csv is not in the source, so the cases have no scores.")
    elif absent := len(listed.keys() - imported):
        out.note(f"{absent:,} trials of the score table have no recording in the source, and were not added.")


def _plain(name: str) -> str:
    return re.sub(r"['\"\s]", "", name).lower()


def _choose(
    trial: TrialId, candidates: list[SourceFile], listed: dict[TrialId, Listed], out: Contribution
) -> SourceFile | None:
    """A file whose name and score row disagree could be given another try's score, so it is left out."""
    named = [file for file in candidates if trial in listed and _plain(file.name.name) in listed[trial].files]
    chosen = (named or candidates)[0]
    claims = [other for other, row in listed.items() if _plain(chosen.name.name) in row.files]
    for file in candidates:
        if file is not chosen:
            out.skip(file.name, f"{chosen.name} is taken as the recording of trial {trial}.")
    if claims and not named:
        out.skip(chosen.name, f"The score table lists it under trial {claims[0]}, so its trial is in doubt.")
        return None
    return chosen


def _add_case(trial: TrialId, row: Listed | None, task: str, out: Contribution) -> None:
    score = row.score if row else None
    if score is not None and not 0 <= score <= 100:
        out.note(f"Trial {trial} is scored {score:g} out of 100, so its score was left empty.")
        score = None
    out.add_row("surgeons", surgeon_id=str(trial.subject), **(row.surgeon if row else {}))
    out.add_row(
        "cases",
        case_id=str(trial),
        surgeon_id=str(trial.subject),
        procedure=task,
        platform="da Vinci simulator",
        case_order=trial.attempt,
        performance_score=score,
    )


def _read_scores(file: SourceFile) -> dict[TrialId, Listed]:
    ids = ("Subject ID", "Task ID", "Try")
    table = read_table(file.path, str(file.name), expected=ids)
    hands = table.text("Dominant Hand").str.to_lowercase()
    genders, ages = table.text("Gender(F:Female; M:Male)"), table.text("Age (year)")
    names = [table.text(column) for column in ("EEG File Name", "Eye File Name")]
    scores, listed = table.numbers("Performance(out of 100)"), {}
    for row, numbers in enumerate(zip(*map(table.numbers, ids), strict=True)):
        if None in numbers or (trial := TrialId(*map(int, numbers))) in listed:
            cause = "The row lacks its subject, task or try, or repeats those of another."
            raise file.error(cause, "Restore the file from the original download.", int(table.lines[row]))
        surgeon = {"dominant_hand": hands[row], "gender": genders[row], "age_years": ages[row]}
        listed[trial] = Listed({_plain(column[row]) for column in names if column[row]}, scores[row], surgeon)
    return listed


def _read_tasks(file: SourceFile) -> dict[int, str]:
    text, _ = decode(file.path.read_bytes(), None, str(file.name), "tables")
    return {int(number): name for name, number in TASK_NAME.findall(text.replace("\xa0", " "))}
