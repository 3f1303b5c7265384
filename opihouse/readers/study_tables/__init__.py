"""A study's six tables: typed, on the robot's clock, with unique keys and only known cases."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.names import (
    id_key,
    is_summary_label,
    unknown_case,
)
from opihouse.readers.study_tables.handedness import move_hands_to_surgeons
from opihouse.readers.study_tables.row_checks import SOURCE, TableRows
from opihouse.readers.study_tables.table_files import TABLES, column_type, misnamed_files, open_table
from opihouse.readers.study_tables.table_holds import TableHold, doubled_surgeons, lost_rows
from opihouse.readers.tabular.table import Table
from opihouse.settings import Settings
from opihouse.settings.files import ClockOffsets, TableName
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
    cases = open_table(study, "cases", settings.tables)
    for name in order:
        schema = {column: column_type(column) for column in TABLES[name].columns}
        frames[name] = pl.DataFrame(schema=schema | SOURCE)
        table = cases if name == "cases" else open_table(study, name, settings.tables)
        if table is None or not len(table):
            issues += misnamed_files(study, name)
            continue
        rows = TableRows(name, table, known, _operators(cases) if name == "surgeons" else ())
        frames[name] = _on_robot_clock(rows.read(), name, settings.clock_offsets)
        if name in ("annotations", "events"):
            holds += lost_rows(name, table, rows.lost_lines, frames[name], known["case_id"])
        issues += table.issues
        if defines := {"surgeons": "surgeon_id", "cases": "case_id", "annotations": "step"}.get(name):
            known[defines] = frames[name][defines].unique(maintain_order=True).to_list()
    issues += _unused_offsets(settings.clock_offsets, known["case_id"])
    issues += [
        DataIssue("warning", "study.yml", f"accept names {unknown_case(each, known['case_id'])}", RESPELL)
        for each in sorted(set(settings.accept) - set(known["case_id"]))
    ]
    holds += doubled_surgeons(frames["cases"], known["surgeon_id"])
    frames["cases"], frames["surgeons"], conflicts = move_hands_to_surgeons(
        frames["cases"], frames["surgeons"]
    )
    issues += conflicts
    tables = {name: _to_arrow(frame) for name, frame in frames.items()}
    return StudyTables(**tables, issues=issues, holds=holds)


def _operators(cases: Table | None) -> set[str]:
    """The surgeons that cases names, outside its summary rows."""
    if not cases:
        return set()
    ids = zip(cases.text("case_id"), cases.text("surgeon_id"), strict=True)
    return {surgeon for case_id, surgeon in ids if case_id and surgeon and not is_summary_label(case_id)}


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
    own = (
        pl.col("case_id").replace_strict(by_case, default=None, return_dtype=pl.Float64)
        if by_case
        else pl.lit(None)
    )
    # Rounded, so that a shifted time equals the same time typed on the robot's clock.
    return frame.with_columns((pl.col(times) + own.fill_null(getattr(offsets, setting))).round(9))


def _to_arrow(frame: pl.DataFrame) -> pa.Table:
    table = frame.to_arrow()
    fields = [
        field.with_type(pa.string()) if field.type == pa.large_string() else field for field in table.schema
    ]
    return table.cast(pa.schema(fields))
