"""A study's six tables: typed, on the robot's clock, with unique keys and only known cases."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.names import id_key, is_summary_label, quoted, unknown_case
from opihouse.readers.study_tables.handedness import move_hands_to_surgeons
from opihouse.readers.study_tables.joined_rows import JoinedRows
from opihouse.readers.study_tables.standard_headers import is_named
from opihouse.readers.study_tables.table_files import is_dropped, open_tables, without_dropped
from opihouse.readers.study_tables.table_holds import TableHold, doubled_surgeons, lost_rows
from opihouse.readers.study_tables.table_specs import TABLES, described
from opihouse.readers.tabular.table import Table
from opihouse.settings import Settings
from opihouse.settings.input_files import ClockOffsets, TableName, TableSettings
from opihouse.study import Study

RESPELL = "Correct the id, in quotes, or remove it."


@dataclass(frozen=True)
class StudyTables:
    cases: pa.Table
    surgeons: pa.Table
    annotations: pa.Table
    events: pa.Table
    ratings: pa.Table
    outcomes: pa.Table
    issues: list[DataIssue]
    holds: list[TableHold]


def read_study_tables(study: Study, settings: Settings) -> StudyTables:
    """Rows that cannot be used are left out with an issue. A broken table raises `BadFileError`."""
    frames: dict[str, pl.DataFrame] = {}
    issues: list[DataIssue] = []
    holds: list[TableHold] = []
    # How the tables read so far spell the values of each column.
    known: dict[str, list[str]] = {"surgeon_id": [], "case_id": [], "step": []}
    order: tuple[TableName, ...] = ("surgeons", "cases", "annotations", "events", "ratings", "outcomes")
    files = {name: open_tables(study, name, settings.tables) for name in order}
    issues += _unused_entries(settings.tables, {name: each.tables for name, each in files.items()})
    for name in order:
        in_use = _operators(files["cases"].tables) if name == "surgeons" else ()
        tables = [without_dropped(table, name, settings.tables) for table in files[name].tables]
        rows = JoinedRows(name, [table for table in tables if len(table)], known, in_use)
        frames[name] = _on_robot_clock(rows.read(), name, settings.clock_offsets)
        issues += files[name].unread
        for table in rows.tables.values():
            issues += table.issues
            if name in ("annotations", "events"):
                holds += lost_rows(name, table, rows.lost_lines[table.name], frames[name], known["case_id"])
        if defines := {"surgeons": "surgeon_id", "cases": "case_id", "annotations": "step"}.get(name):
            known[defines] = frames[name][defines].unique(maintain_order=True).to_list()
    issues += _unused_offsets(settings.clock_offsets, known["case_id"])
    issues += [
        DataIssue("warning", "study.yml", f"accept names {unknown_case(each, known['case_id'])}", RESPELL)
        for each in sorted(set(settings.accept) - set(known["case_id"]))
    ]
    doubled, warnings = doubled_surgeons(frames["cases"], known["surgeon_id"])
    frames["cases"], frames["surgeons"], conflicts = move_hands_to_surgeons(
        frames["cases"], frames["surgeons"]
    )
    as_arrow = {name: frame.to_arrow() for name, frame in frames.items()}
    return StudyTables(**as_arrow, issues=issues + warnings + conflicts, holds=holds + doubled)


def _operators(cases: list[Table]) -> set[str]:
    """The surgeons that cases names, outside its summary rows."""
    return {
        surgeon
        for table in filter(len, cases)
        for case_id, surgeon in zip(table.text("case_id"), table.text("surgeon_id"), strict=True)
        if case_id and surgeon and not is_summary_label(case_id)
    }


def _unused_entries(settings: TableSettings, tables: dict[TableName, list[Table]]) -> list[DataIssue]:
    files = [(name, table) for name, found in tables.items() for table in found]
    causes = [
        f"tables.files names {quoted(pattern)}, which is no file of a table."
        for pattern in settings.files
        if not any(is_named(table.name, pattern) for _, table in files)
    ]
    causes += [
        f"No imported row has {described(entry)}, which tables.drop_imported names."
        for entry in settings.drop_imported
        if not any(is_dropped(table, name, entry).any() for name, table in files)
    ]
    return [DataIssue("warning", "study.yml", cause, "Correct the entry, or remove it.") for cause in causes]


def _unused_offsets(offsets: ClockOffsets, case_ids: list[str]) -> list[DataIssue]:
    """A deleted case's offset does no harm, but a misspelt one would leave its case on the wrong clock."""
    issues = []
    for case_id in sorted(set(offsets.cases) - set(case_ids)):
        cause = f"clock_offsets.cases names {unknown_case(case_id, case_ids)}"
        if id_key(case_id) in map(id_key, case_ids):
            raise BadFileError("study.yml", cause, RESPELL)
        issues.append(DataIssue("warning", "study.yml", cause, RESPELL))
    return issues


def _on_robot_clock(frame: pl.DataFrame, name: TableName, offsets: ClockOffsets) -> pl.DataFrame:
    setting = "events_s" if name == "events" else "annotations_s"
    by_case = {case_id: getattr(own, setting) for case_id, own in offsets.cases.items()}
    times = [column for column in TABLES[name].columns if column in ("time_s", "start_s", "stop_s")]
    if not times or not (by_case or getattr(offsets, setting)):
        return frame
    own = pl.col("case_id").replace_strict(by_case, default=None, return_dtype=pl.Float64)
    # Rounded, so that a shifted time equals the same time typed on the robot's clock.
    return frame.with_columns((pl.col(times) + own.fill_null(getattr(offsets, setting))).round(9))
