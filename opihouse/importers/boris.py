"""BORIS exports of aggregated events (TSV, CSV, XLSX, XLS or ODS)."""

import math
from pathlib import PurePosixPath

import polars as pl

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.import_rows import Row
from opihouse.importers.framework.marks import Mark, import_marks
from opihouse.importers.framework.source_files import SourceFile
from opihouse.readers.limits import MAX_RECORDING_S
from opihouse.readers.names import quoted
from opihouse.readers.tabular.any_format import Table, read_table

OPTIONS = ("case_id", "annotator_id")
COLUMNS = ("observation_id", "behavior", "behavior_type", "start_s", "stop_s")
# A project's own variables, which BORIS exports as columns.
CASE_VARIABLES = ("case_id", "case")
ANNOTATOR_VARIABLES = ("annotator_id", "annotator", "observer", "coder", "rater")
PICTURES, LIVE = "from pictures", "live observation"
ROUNDING_S = 0.001
EXPORT_AGAIN = "In BORIS, choose Observations > Export events > Aggregated events."


def wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() in (".tsv", ".csv", ".xlsx", ".xls", ".ods")


def read(files: list[SourceFile], out: Contribution) -> None:
    import_marks(files, _parse, out)


def _parse(file: SourceFile, out: Contribution) -> list[Mark]:
    table = read_table(file.path, str(file.name), out.settings.tables, expected=COLUMNS)
    if absent := [name for name in COLUMNS if name not in table]:
        raise file.error(f"It has no column {absent[0]}.", EXPORT_AGAIN)
    sources = [(each or "").lower() for each in _first_of(table, ("observation_type",))]
    is_live = pl.Series([each == LIVE for each in sources], dtype=pl.Boolean)
    if PICTURES in sources:
        cause = "It observes pictures, which have no video's clock."
        line = int(table.lines[sources.index(PICTURES)])
        raise file.error(cause, "Export observations of videos only.", line)
    for issue in table.issues:
        out.note(str(issue))
    observations, behaviors = table.written("observation_id"), table.written("behavior")
    kinds = table.written("behavior_type").str.to_uppercase()
    starts_s, stops_s = _video_times_s(file, table, is_live, out)
    cases, annotators = _first_of(table, CASE_VARIABLES), _first_of(table, ANNOTATOR_VARIABLES)
    details = _details(table)
    observers: dict[tuple[str, str | None, str, str], str] = {}
    marks = []
    for row, (observation, behavior, kind) in enumerate(zip(observations, behaviors, kinds, strict=True)):
        line = int(table.lines[row])
        if kind not in ("STATE", "POINT"):
            cause = f"The behavior type is {quoted(kind or '')}, not STATE or POINT."
            raise file.error(cause, EXPORT_AGAIN, line)
        start_s, stop_s = starts_s[row], stops_s[row] if kind == "STATE" else None
        if not observation or not behavior or start_s is None or (kind == "STATE" and stop_s is None):
            # Without the row, its step would look shorter or its event rarer.
            cause = "The row lacks an observation id, a behavior, a start or a stop."
            raise file.error(cause, "Complete or delete it.", line)
        case_id, annotator_id = cases[row] or observation, annotators[row]
        subject = str(details[row]["subject"] or "")
        if observers.setdefault((case_id, annotator_id, subject, behavior), observation) != observation:
            cause = f"Two observations have {quoted(behavior)} for case {quoted(case_id)} and one annotator."
            raise file.error(cause, "Tell them apart with a variable called annotator.", line)
        marks.append(Mark((case_id,), annotator_id, behavior, start_s, stop_s, subject, details[row]))
    return marks


def _video_times_s(
    file: SourceFile, table: Table, is_live: pl.Series, out: Contribution
) -> tuple[list[float | None], list[float | None]]:
    """Starts and stops without the offset that BORIS adds to the player's time. Live ones keep it."""
    starts_s, stops_s = table.seconds("start_s"), table.seconds("stop_s")
    if "time_offset_s" not in table:
        return starts_s.to_list(), stops_s.to_list()
    offsets_s = table.seconds("time_offset_s") * (~is_live).cast(pl.Float64)
    length_s = table.numbers("media_duration_s", strict=False) if "media_duration_s" in table else math.inf
    # An export of the whole observation cuts events to the video's length, and forgets their offset.
    is_cut = ((offsets_s > 0) & (stops_s == length_s)) | ((offsets_s < 0) & (starts_s == 0))
    starts_s, stops_s = (starts_s - offsets_s).round(6), (stops_s - offsets_s).round(6)
    for is_wrong, cause, remedy in [
        (offsets_s.is_null(), "The time offset is empty.", "Fill it in, with 0 if there is none."),
        (
            is_cut,
            "BORIS has cut this event short, because its observation has a time offset.",
            "Export it again, with the observed events as the time interval.",
        ),
        (
            ~is_live & ((starts_s < -ROUNDING_S) | (starts_s > MAX_RECORDING_S)),
            "Less its time offset, this event lies outside the video, as when the offset is a date or was "
            "changed after coding.",
            "In the export, set Time offset (s) to the time that BORIS shows at the video's first frame.",
        ),
    ]:
        if is_wrong.any():
            raise file.error(cause, remedy, int(table.lines[is_wrong.arg_true()[0]]))
    if (offsets_s != 0).any():
        out.note(f"{file.name}: its time offsets were taken off, so its times are the video's.")
    return starts_s.to_list(), stops_s.to_list()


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
