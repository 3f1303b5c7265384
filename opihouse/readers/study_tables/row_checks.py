"""Type and check the rows of one file of a study's table."""

import difflib
from collections.abc import Callable, Collection

import polars as pl

from opihouse.errors import BadFileError
from opihouse.readers.names import (
    event_name,
    is_summary_label,
    name_key,
    narrow,
    snake_case,
    spelling_key,
    unknown_case,
)
from opihouse.readers.study_tables.extra_columns import one_spelling, typed_column
from opihouse.readers.study_tables.handedness import HANDS
from opihouse.readers.study_tables.table_specs import SOURCE, TABLES, column_type
from opihouse.readers.tabular import time_units, values
from opihouse.readers.tabular.table import Severity, Table
from opihouse.settings.input_files import TableName
from opihouse_udfs.conventions import WHOLE_CASE

# The warehouse adds columns with these names to a user's own.
RESERVED = (*SOURCE, "case_id", "left_out_reason")
# Steps that all end within this many seconds are a spreadsheet's fractions of a day.
DAY_FRACTION_STEP_S = 0.05
# Beyond any clock in seconds, Unix time included.
WILD_TIME_S = 1e11


class TableRows:
    """One file on its way to clean rows. `frame` holds the columns read so far, row for row with `table`."""

    def __init__(
        self, name: TableName, table: Table, known: dict[str, list[str]], in_use: Collection[str] = ()
    ) -> None:
        """`known` holds the values that earlier tables define, and `in_use` the ids that later ones name."""
        self.in_use = in_use
        self.name, self.spec, self.table, self.known = name, TABLES[name], table, known
        self.frame = pl.DataFrame()
        self.lost_lines: list[int] = []

    def read(self) -> pl.DataFrame:
        for column in self.spec.required:
            self.table.raw(column)
        self._refuse_uncalculated()
        self._drop_summaries()
        self._read_ids()
        for column in self.spec.columns[1:]:
            self._add(column, self._read_column(column) if column in self.table else None)
            if column in self.spec.required and column != "surgeon_id":
                self._drop_empty(column)
        if self.name == "annotations":
            self._check_annotations()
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

    def _keep(self, keep: pl.Series, *, loses_rows: bool = True) -> None:
        if loses_rows:
            self.lost_lines += self.table.lines[~keep.to_numpy()].tolist()
        self.table, self.frame = self.table.filter(keep), self.frame.filter(keep)

    def _drop(self, where: pl.Expr, cause: str | Callable[[int], str], remedy: str) -> None:
        unusable = self.frame.select(where).to_series().fill_null(False)

        def worded(row: int) -> str:
            return f"{cause if isinstance(cause, str) else cause(row)} The row is left out."

        self.table.report("error", unusable.arg_true(), worded, remedy, self.case_ids)
        self._keep(~unusable)

    def _drop_empty(self, column: str) -> None:
        self._drop(pl.col(column).is_null(), f"{column} is empty.", "Fill it in, or delete the row.")

    def _refuse_uncalculated(self) -> None:
        for at, line in self.table.layout.uncalculated.items():
            name = self.table.columns[at - 1] if at <= len(self.table.headers) else ""
            if name in (*self.spec.columns, *time_units.RATE_HEADERS) or (name and self.spec.takes_extras):
                cause = f"{name} holds a formula whose result is not stored in the file."
                remedy = "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
                raise BadFileError(self.table.name, cause, remedy, line)

    def _drop_summaries(self) -> None:
        """Pass over rows such as Total and SD. Such a word is an id wherever the study uses it as one."""
        column = self.spec.columns[0]
        labels = self.table.text(column)
        if self.spec.takes_extras and labels.has_nulls():
            # The word may stand beside the numbers, in the first cell that is filled.
            labels = labels.fill_null(
                self.table.cells.select(pl.coalesce(pl.all().cast(pl.String))).to_series()
            )
        ids = {*self.known[column], *self.in_use}
        is_summary = labels.is_in([each for each in set(labels.drop_nulls()) - ids if is_summary_label(each)])
        is_summary = is_summary.fill_null(False)
        if not is_summary.any():
            return
        if self.name == "cases":
            surgeons = self.table.text("surgeon_id")
            others = [*surgeons.filter(~is_summary).drop_nulls(), *self.known["surgeon_id"]]
            is_named = surgeons.is_in(others) | (surgeons.str.contains(r"\p{L}") & (surgeons != labels))
            is_summary &= ~is_named.fill_null(False)
        elif self.name == "surgeons":
            for each in filter(self.table.__contains__, self.spec.optional):
                is_summary &= ~self.table.text(each).str.contains(r"\p{L}").fill_null(False)
        cause = "This row sums up the others, and is passed over."
        self.table.report("info", is_summary.arg_true(), cause, "Nothing needs doing.")
        self.table = self.table.filter(~is_summary)

    def _ids(self, column: str, defined_here: bool) -> pl.Series:
        if defined_here:
            return self.table.ids(column, (*values.NAMES, "na"))
        names = {*self.known[column]} & {*values.NAMES, "na"}
        missing: tuple[str, ...] = values.MISSING
        if column == "surgeon_id":
            # The cases of unknown surgeons are not one person's. R writes NA for those, so NA needs company.
            missing += values.UNKNOWN
            others = self.table.text(column, missing=missing).drop_nulls()
            has_initials = not self.known[column] and others.str.contains("^[A-Z]{2}$").any()
            names |= {name for name in values.NAMES if name != "NA" or has_initials}
        return one_spelling(self.table, column, self.table.ids(column, names, missing), self.known[column])

    def _read_ids(self) -> None:
        column = self.spec.columns[0]
        defined_here = self.name in ("cases", "surgeons")
        self.frame = self._ids(column, defined_here).to_frame(column)
        self._drop_empty(column)
        if defined_here:
            return
        ids, case_ids = self.frame[column], self.known[column]

        def cause(row: int) -> str:
            return (
                f"{(ids == ids[row]).sum()} row(s) are left out for naming {unknown_case(ids[row], case_ids)}"
            )

        is_known = ids.is_in(case_ids)
        firsts = (~is_known & ids.is_first_distinct()).arg_true()
        self.table.report("error", firsts, cause, "Correct the id, or add the case to cases.", ids)
        self._keep(is_known)

    def _read_column(self, column: str) -> pl.Series:
        if column_type(column) != pl.String:
            return self._read_values(column)
        if column == "surgeon_id":
            return self._ids(column, defined_here=False)
        if column == "dominant_hand":
            return self._hands(column)
        if column == "expertise":
            return values.respelt(
                self.table.text(column, missing=values.MISSING + values.UNKNOWN), spelling_key
            )
        cells = self.table.ids(column, values.NAMES if column.endswith("_id") else ())
        if (self.name, column) == ("ratings", "step"):
            # The warehouse shows a rating of no step under this name, so a correction may copy it.
            cells = cells.replace(WHOLE_CASE, None)
        if column == "event":
            return values.respelt(cells, event_name)
        return one_spelling(self.table, column, values.respelt(cells, narrow), self.known.get(column, ()))

    def _hands(self, column: str | int) -> pl.Series:
        hands = values.respelt(self.table.text(column), lambda cell: HANDS.get(snake_case(cell)))
        self.table.report_emptied(column, hands, "left or right", self.case_ids)
        return hands

    def _read_values(self, column: str) -> pl.Series:
        if column == "performed_on":
            read, kind = self.table.dates(column), "a date"
        elif column.endswith("_s"):
            read, kind = self.table.seconds(column, strict=False), "seconds or h:mm:ss"
        else:
            read, kind = self.table.numbers(column, strict=False), "a number"
        if self.name == "cases":
            self.table.report_emptied(column, read, kind, self.case_ids)
        elif len(rows := self.table.unreadable(column, read)):
            cause = self.table.holds(column, kind)
            if len(rows) > max(1, read.count()):
                most = f"{cause(rows[0])} Nor are most of its cells."
                raise self.table.refusal(most, f"Write each as {kind}.", rows[0])
            self._add(column, read)
            self._drop(pl.int_range(pl.len()).is_in(rows.to_list()), cause, "Correct the cell.")
            return self.frame[column]
        return read

    def _check_annotations(self) -> None:
        start, stop = pl.col("start_s"), pl.col("stop_s")
        units = [self.table.units.get(column, "s") for column in ("start_s", "stop_s")]
        if (
            units[0] != units[1]
            and len(rows := (self.frame["stop_s"] <= self.frame["start_s"]).arg_true()) > len(self.frame) / 2
        ):
            cause = f"With starts in {units[0]} and stops in {units[1]}, most steps end before they start."
            remedy = "Correct the unit in the header that is wrong."
            raise self.table.refusal(cause, remedy, rows[0])
        self._drop(stop <= start, "stop_s is not after start_s.", "Correct the times.")
        wild = pl.max_horizontal(start.abs(), stop.abs()) > WILD_TIME_S
        self._drop(wild, "These times are too large to be seconds.", "Correct the times.")
        self._drop(pl.col("sigma_s") < 0, "sigma_s is negative.", "Correct it or empty it.")
        cause = "whole_recording is the name of the segment that every recording has."
        self._drop(pl.col("step") == "whole_recording", cause, "Give the step another name.")
        if self.frame.select((stop.max() <= 1) & ((stop - start).median() < DAY_FRACTION_STEP_S)).item():
            cause = "Every step ends within the first second, so the times look like fractions of a day."
            raise BadFileError(self.table.name, cause, "Format the cells as h:mm:ss, or write seconds.")
        if "annotator_id" not in self.table:
            self._check_for_unnamed_annotators()

    def _check_for_unnamed_annotators(self) -> None:
        """Several people's marks of one instance would pass for several instances."""
        steps = self.frame.with_row_index().sort("start_s")
        previous_stop = pl.col("stop_s").shift().over("case_id", "step")
        rows = steps.filter(previous_stop > (pl.col("start_s") + pl.col("stop_s")) / 2)["index"].sort()
        unread = [
            name
            for name in self.table.columns
            if name and name not in (*self.spec.columns, *time_units.RATE_HEADERS)
        ]
        if unread:
            cause = f"{len(rows)} row(s) mostly overlap another of their step, yet count as new instances."
            remedy = f"If one of {', '.join(unread)} names the annotator, call that column annotator_id."
            self.table.report("warning", rows[:1], cause, remedy)

    def _read_other_columns(self) -> None:
        absent = [column for column in self.spec.optional if column not in self.table]
        for at, name in enumerate(self.table.columns, 1):
            if name in self.spec.columns:
                continue
            if meant := difflib.get_close_matches(name, absent, n=1, cutoff=0.8):
                cause = f"Column {name} is not read as {meant[0]}."
                self.table.note("warning", cause, f"If that is what it holds, call it {meant[0]}.")
            if not self.spec.takes_extras:
                continue
            if not name:
                if self.table.raw(at).count():
                    cause = f"Column {at} has no name, and is left out."
                    self.table.note("warning", cause, "Name it to use it.")
                continue
            if name in RESERVED:
                cause = f"The warehouse uses the name {name}, so this column is called own_{name}."
                self.table.note("warning", cause, "Rename it.")
                name = f"own_{name}"
            is_hand = self.name == "cases" and name_key(name) in ("dominanthand", "handedness")
            name = "dominant_hand" if is_hand else name
            if name in self.frame.columns:
                cause = f"Column {at} is called {name}, a name that is already taken."
                raise self.table.refusal(cause, "Rename or remove it.")
            self._add(name, self._hands(at) if is_hand else typed_column(self.table, at, self.case_ids))

    def _drop_duplicates(self) -> None:
        is_first = self.frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        # Two events at one coarse time could be real, so those need a look.
        severity: Severity = "warning" if self.name == "events" else "info"
        cause = "An earlier row says exactly the same. The row is left out."
        self.table.report(severity, (~is_first).arg_true(), cause, "Delete one of them.", self.case_ids)
        self._keep(is_first, loses_rows=False)
        has_rival = self.frame.select(self.spec.key).is_duplicated()
        cause = f"Another row has the same {', '.join(self.spec.key)} but other values. Each is left out."
        remedy = "Keep the right one, or tell them apart in those columns."
        self.table.report("error", has_rival.arg_true(), cause, remedy, self.case_ids)
        self._keep(~has_rival)
