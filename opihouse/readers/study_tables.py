"""A study's six tables: typed, on the robot's clock, with unique keys and only known cases."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers import values
from opihouse.readers.extra_columns import one_spelling, typed_column
from opihouse.readers.names import id_key, quoted, snake_case, spelling_key, unknown_case
from opihouse.readers.table import Severity, Table
from opihouse.readers.table_files import TABLES, column_type, misnamed_files, open_table
from opihouse.settings import Settings
from opihouse.settings.files import ClockOffsets, TableName
from opihouse.study import Study

SOURCE = {"source_file": pl.String(), "source_line": pl.Int64()}
HANDS = {
    **dict.fromkeys(("l", "lh", "left", "left_hand", "left_handed", "links", "左", "左利き"), "left"),
    **dict.fromkeys(("r", "rh", "right", "right_hand", "right_handed", "rechts", "右", "右利き"), "right"),
}
SUMMARY_ROWS = ("total", "totals", "sum", "mean", "average", "summe", "合計", "平均")
# Steps that all end within this many seconds are a spreadsheet's fractions of a day.
DAY_FRACTION_STEP_S = 0.05


@dataclass(frozen=True)
class StudyTables:
    cases: pa.Table
    surgeons: pa.Table
    annotations: pa.Table
    events: pa.Table
    ratings: pa.Table
    outcomes: pa.Table
    issues: list[DataIssue]


def read_study_tables(study: Study, settings: Settings) -> StudyTables:
    """Rows that cannot be used are left out with an issue. A broken table raises `BadFileError`."""
    frames: dict[str, pl.DataFrame] = {}
    issues: list[DataIssue] = []
    # How the tables read so far spell the values of each column.
    known: dict[str, list[str]] = {"surgeon_id": [], "case_id": [], "step": []}
    order: tuple[TableName, ...] = ("surgeons", "cases", "annotations", "events", "ratings", "outcomes")
    for name in order:
        schema = {column: column_type(column) for column in TABLES[name].columns}
        frames[name] = pl.DataFrame(schema=schema | SOURCE)
        table = open_table(study, name, settings.tables)
        if table is None or not len(table):
            issues += misnamed_files(study, name)
            continue
        frames[name] = _on_robot_clock(_Rows(name, table, known).read(), name, settings.clock_offsets)
        issues += table.issues
        if defines := {"surgeons": "surgeon_id", "cases": "case_id", "annotations": "step"}.get(name):
            known[defines] = frames[name][defines].unique(maintain_order=True).to_list()
    for case_id in sorted(set(settings.clock_offsets.cases) - set(known["case_id"])):
        cause = f"clock_offsets.cases names {unknown_case(case_id, known['case_id'])}"
        issues.append(DataIssue("warning", "study.yml", cause, "Correct the id, in quotes, or remove it."))
    return StudyTables(**{name: _to_arrow(frame) for name, frame in frames.items()}, issues=issues)


class _Rows:
    """One table on its way to clean rows. `frame` holds the columns read so far, row for row with `table`."""

    def __init__(self, name: TableName, table: Table, known: dict[str, list[str]]) -> None:
        self.name, self.spec, self.table, self.known = name, TABLES[name], table, known
        self.frame = pl.DataFrame()

    def read(self) -> pl.DataFrame:
        for column in self.spec.required:
            self.table.raw(column)
        self._read_ids()
        for column in self.spec.columns[1:]:
            self._add(column, self._read_column(column) if column in self.table else None)
            if column in self.spec.required and column != "surgeon_id":
                self._drop(
                    "error", pl.col(column).is_null(), f"{column} is empty.", "Fill it in, or delete the row."
                )
        if self.name == "annotations":
            self._check_annotations()
        if self.name == "cases":
            self._check_surgeons()
        self._read_other_columns()
        self._drop_duplicates()
        return self.frame.with_columns(
            source_file=pl.lit(self.table.name), source_line=pl.Series(self.table.lines, dtype=pl.Int64)
        )

    @property
    def case_ids(self) -> pl.Series | None:
        return self.frame.get_column("case_id", default=None)

    def _add(self, column: str, cells: pl.Series | None) -> None:
        added = pl.lit(None, column_type(column)) if cells is None else cells
        self.frame = self.frame.with_columns(added.alias(column))

    def _keep(self, keep: pl.Series) -> None:
        if not keep.all():
            self.table, self.frame = self.table.filter(keep), self.frame.filter(keep)

    def _drop(
        self, severity: Severity, where: pl.Expr | pl.Series, cause: str | Callable[[int], str], remedy: str
    ) -> None:
        unusable = self.frame.select(where).to_series().fill_null(False)

        def worded(row: int) -> str:
            return f"{cause if isinstance(cause, str) else cause(row)} The row is left out."

        self.table.report(severity, unusable.arg_true(), worded, remedy, self.case_ids)
        self._keep(~unusable)

    def _ids(self, column: str, defined_here: bool) -> pl.Series:
        # NA may be someone's initials.
        listed = {"na"} if defined_here or "NA" in self.known[column] else set()
        cells = self.table.text(column, missing=tuple(set(values.MISSING) - listed))
        return cells if defined_here else one_spelling(self.table, column, cells, self.known[column])

    def _read_ids(self) -> None:
        column = self.spec.columns[0]
        defined_here = self.name in ("cases", "surgeons")
        self.frame = self._ids(column, defined_here).to_frame(column)
        self._drop("error", pl.col(column).is_null(), f"{column} is empty.", "Fill it in, or delete the row.")
        if defined_here:
            is_summary = pl.col(column).str.to_lowercase().is_in(SUMMARY_ROWS)
            self._drop("info", is_summary, "This row sums up the others.", "Nothing needs doing.")
            return
        ids, case_ids = self.frame[column], self.known[column]
        unknown = ~ids.is_in(case_ids)
        if unknown.any():
            self.table.report(
                "error",
                (unknown & ids.is_first_distinct()).arg_true(),
                lambda row: (
                    f"{(ids == ids[row]).sum()} row(s) are left out for naming "
                    f"{unknown_case(ids[row], case_ids)}"
                ),
                "Correct the id, or add the case to cases.",
                ids,
            )
            self._keep(~unknown)

    def _read_column(self, column: str) -> pl.Series:
        if column_type(column) != pl.String:
            return self._read_values(column)
        if column == "surgeon_id":
            return self._ids(column, defined_here=False)
        cells = self.table.text(column)
        if column == "dominant_hand":
            hands = _respelt(cells, lambda cell: HANDS.get(snake_case(cell)))
            self._report_emptied(column, hands, "left or right")
            return hands
        if respell := {"event": lambda cell: snake_case(cell) or cell, "expertise": spelling_key}.get(column):
            return _respelt(cells, respell)
        return one_spelling(self.table, column, cells, self.known.get(column, ()))

    def _report_emptied(self, column: str, read: pl.Series, kind: str) -> None:
        cause = self.table.holds(column, kind)
        rows = self.table.unreadable(column, read)
        self.table.report(
            "warning", rows, lambda row: f"{cause(row)} It is left empty.", "Correct the cell.", self.case_ids
        )

    def _read_values(self, column: str) -> pl.Series:
        if column == "performed_on":
            read, kind = self.table.dates(column, strict=False), "a date"
        elif column.endswith("_s"):
            read, kind = self.table.seconds(column, strict=False), "seconds or h:mm:ss"
        else:
            read, kind = self.table.numbers(column, strict=False), "a number"
        if self.name == "cases":
            self._report_emptied(column, read, kind)
        elif len(rows := self.table.unreadable(column, read)):
            cause = self.table.holds(column, kind)
            if len(rows) > max(1, read.count()):
                line = int(self.table.lines[rows[0]])
                raise BadFileError(
                    self.table.name,
                    f"{cause(rows[0])} Nor are most of its cells.",
                    f"Write each as {kind}.",
                    line,
                )
            self._add(column, read)
            self._drop("error", pl.int_range(pl.len()).is_in(rows.to_list()), cause, "Correct the cell.")
            return self.frame[column]
        return read

    def _check_annotations(self) -> None:
        start, stop = pl.col("start_s"), pl.col("stop_s")
        self._drop("error", stop <= start, "stop_s is not after start_s.", "Correct the times.")
        self._drop("error", pl.col("sigma_s") < 0, "sigma_s is negative.", "Correct it or empty it.")
        cause = "whole_recording is the name of the segment that every recording has."
        self._drop("error", pl.col("step") == "whole_recording", cause, "Give the step another name.")
        if self.frame.select((stop.max() <= 1) & ((stop - start).median() < DAY_FRACTION_STEP_S)).item():
            cause = "Every step ends within the first second, so the times look like fractions of a day."
            raise BadFileError(self.table.name, cause, "Format the cells as h:mm:ss, or write seconds.")

    def _check_surgeons(self) -> None:
        ids, listed = self.frame["surgeon_id"], self.known["surgeon_id"]
        cause = "surgeon_id is empty, so the case is in no surgeon's results."
        self.table.report("warning", ids.is_null().arg_true(), cause, "Fill it in.", self.case_ids)
        first: dict[str, str] = {}
        for surgeon in [*listed, *ids.drop_nulls()]:
            first.setdefault(id_key(surgeon), surgeon)
        near = [
            surgeon for surgeon in set(ids.drop_nulls()) - set(listed) if first[id_key(surgeon)] != surgeon
        ]
        self.table.report(
            "warning",
            (ids.is_in(near) & ids.is_first_distinct()).arg_true(),
            lambda row: f"{quoted(ids[row])} and {quoted(first[id_key(ids[row])])} count as two surgeons.",
            "If they are one person, write the id in one way.",
        )

    def _read_other_columns(self) -> None:
        absent = [column for column in self.spec.optional if column not in self.table]

        def note(cause: str, remedy: str) -> None:
            self.table.issues.append(
                DataIssue("warning", self.table.name, cause, remedy, self.table.layout.header_line)
            )

        for at, name in enumerate(self.table.columns, 1):
            if name in self.spec.columns:
                continue
            if meant := difflib.get_close_matches(name, absent, n=1, cutoff=0.8):
                note(
                    f"Column {name} is not read as {meant[0]}.",
                    f"If that is what it holds, call it {meant[0]}.",
                )
            if not self.spec.takes_extras:
                continue
            if not name:
                if self.table.raw(at).count():
                    note(f"Column {at} has no name, and is left out.", "Name it to use it.")
            elif name in self.frame.columns or name in SOURCE:
                cause = f"Column {at} is called {name}, a name that is already taken."
                raise BadFileError(
                    self.table.name, cause, "Rename or remove it.", self.table.layout.header_line
                )
            else:
                self._add(name, typed_column(self.table, at, self.case_ids))

    def _drop_duplicates(self) -> None:
        key = self.spec.key
        hashes = self.frame.select(key).hash_rows()
        if hashes.n_unique() == len(hashes):
            return
        # Comparing whole rows is slow, so only those that share a hash are compared.
        suspects = self.frame.with_row_index("_row").filter(hashes.is_duplicated())
        is_first = pl.struct(self.frame.columns).is_first_distinct()
        repeats = suspects.filter(~is_first)["_row"]
        rivals = suspects.filter(is_first).filter(pl.struct(key).is_duplicated())["_row"]
        # Two events at one coarse time could be real, so those need a look.
        severity: Severity = "warning" if self.name == "events" else "info"
        cause = "An earlier row says exactly the same. The row is left out."
        self.table.report(severity, repeats, cause, "Delete one of them.", self.case_ids)
        cause = f"Another row has the same {', '.join(key)} but other values. Each is left out."
        remedy = "Keep the right one, or tell them apart in those columns."
        self.table.report("error", rivals, cause, remedy, self.case_ids)
        self._keep(pl.repeat(True, len(hashes), eager=True).scatter(pl.concat([repeats, rivals]), False))


def _respelt(cells: pl.Series, respell: Callable[[str], str | None]) -> pl.Series:
    changes = {cell: new for cell in cells.drop_nulls().unique() if (new := respell(cell)) != cell}
    return cells.replace(changes) if changes else cells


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
