"""BORIS exports of aggregated events (TSV, CSV, XLSX, XLS or ODS)."""

from pathlib import PurePosixPath

from opihouse.importers.framework.contribution import Contribution, Row
from opihouse.importers.framework.marks import Mark, import_marks
from opihouse.importers.framework.sources import SourceFile
from opihouse.readers.names import quoted
from opihouse.readers.tables import Table, read_table

COLUMNS = ("observation_id", "behavior", "behavior_type", "start_s", "stop_s")
# A project's own variables, which BORIS exports as columns.
CASE_VARIABLES = ("case_id", "case")
ANNOTATOR_VARIABLES = ("annotator_id", "annotator", "observer", "coder", "rater")
EXPORT_AGAIN = "In BORIS, choose Observations > Export events > Aggregated events."


def wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() in (".tsv", ".csv", ".xlsx", ".xls", ".ods")


def read(files: list[SourceFile], out: Contribution) -> None:
    import_marks(files, _parse, out)


def _parse(file: SourceFile, out: Contribution) -> list[Mark]:
    table = read_table(file.path, str(file.name), out.settings.tables, expected=COLUMNS)
    if absent := [name for name in COLUMNS if name not in table]:
        raise file.error(f"It has no column {absent[0]}.", EXPORT_AGAIN)
    if "IMAGES" in _first_of(table, ("observation_type",)):
        raise file.error("It observes pictures, which have no clock.", "Export observations of videos only.")
    for issue in table.issues:
        out.note(str(issue))
    observations, behaviors = table.written("observation_id"), table.written("behavior")
    kinds = table.written("behavior_type").str.to_uppercase()
    starts_s, stops_s = table.seconds("start_s").to_list(), table.seconds("stop_s").to_list()
    cases, annotators = _first_of(table, CASE_VARIABLES), _first_of(table, ANNOTATOR_VARIABLES)
    details = _details(table)
    observers: dict[tuple[str, str | None, str], str] = {}
    marks = []
    for row, (observation, behavior, kind) in enumerate(zip(observations, behaviors, kinds, strict=True)):
        line = int(table.lines[row])
        if kind not in ("STATE", "POINT"):
            cause = f"The behavior type is {quoted(kind or '')}, not STATE or POINT."
            raise file.error(cause, EXPORT_AGAIN, line)
        start_s, stop_s = starts_s[row], stops_s[row] if kind == "STATE" else None
        if not observation or not behavior or start_s is None or (kind == "STATE" and stop_s is None):
            out.skip(
                f"{file.name}, line {line}", "It lacks an observation id, a behavior, a start or a stop."
            )
            continue
        case_id, annotator_id = cases[row] or observation, annotators[row]
        if observers.setdefault((case_id, annotator_id, behavior), observation) != observation:
            cause = f"Two observations have {quoted(behavior)} for case {quoted(case_id)} and one annotator."
            raise file.error(cause, "Tell them apart with a variable called annotator.", line)
        marks.append(Mark((case_id,), annotator_id, behavior, start_s, stop_s, details=details[row]))
    return marks


def _first_of(table: Table, names: tuple[str, ...]) -> list[str | None]:
    present = [name for name in names if name in table]
    return table.text(present[0]).to_list() if present else [None] * len(table)


def _details(table: Table) -> list[Row]:
    subjects = [None if each == "No focal subject" else each for each in _first_of(table, ("subject",))]
    # One column in old versions, and one for each set of modifiers in new ones.
    sets = [table.text(at) for at, name in enumerate(table.columns, 1) if name.startswith("modifier")]
    return [
        {"subject": subject, "modifiers": "|".join(each for each in modifiers if each not in (None, "None"))}
        for subject, *modifiers in zip(subjects, *sets, strict=True)
    ]
