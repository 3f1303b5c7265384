"""Join the files of one table. The user's rows win over imported ones, and never over one another."""

from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl

from opihouse.readers.names import quoted, spelling_key
from opihouse.readers.study_tables.extra_columns import TELL_APART, respellings
from opihouse.readers.study_tables.row_checks import TableRows
from opihouse.readers.study_tables.table_specs import (
    SOURCE,
    TABLES,
    column_type,
    described,
    imported_file,
    value_key,
)
from opihouse.readers.tabular.table import Severity, Table
from opihouse.settings.input_files import TableName

FILE = pl.col("source_file")
PERSON = {"annotations": "annotator_id", "ratings": "rater_id"}
KEEP_ONE = "Keep the right rows in one file. If they are two annotators' or raters', give each an id."
UNIT = r"\d\s*(\p{L}+|%)$"


class JoinedRows:
    """Issues go to the `Table` of the file that they concern, and `lost_lines` are by file."""

    def __init__(
        self, name: TableName, tables: list[Table], known: dict[str, list[str]], in_use: Collection[str]
    ) -> None:
        self.name, self.spec, self.known, self.in_use = name, TABLES[name], known, in_use
        self.tables = {table.name: table for table in tables}
        self.lost_lines: dict[str, list[int]] = {}

    def read(self) -> pl.DataFrame:
        frames = {}
        for file, table in self.tables.items():
            rows = TableRows(self.name, table, self.known, self.in_use)
            frames[file], self.lost_lines[file] = rows.read(), rows.lost_lines
        if not frames:
            return pl.DataFrame(schema={column: column_type(column) for column in self.spec.columns} | SOURCE)
        frame, *others = frames.values()
        if others:
            frame = self._settled(self._spelt_alike(self._stacked(frames)))
            if self.name in PERSON:
                self._check_unnamed(frame, PERSON[self.name])
        if self.name == "cases":
            cause = pl.lit("surgeon_id is empty, so the case is in no surgeon's results.")
            remedy = "Fill it in. If NA stands for a surgeon, list that id in surgeons."
            is_own, unnamed = FILE.ne(imported_file("cases")), frame.filter(pl.col("surgeon_id").is_null())
            self._report("warning", unnamed.filter(is_own), cause, remedy)
            remedy = "Give the case a row with its surgeon in your own cases table."
            self._report("warning", unnamed.filter(~is_own), cause, remedy)
        return frame

    def _report(self, severity: Severity, rows: pl.DataFrame, cause: pl.Expr, remedy: str) -> None:
        rows = rows.with_columns(_cause=cause).sort("source_line")
        for (file,), found in rows.group_by(FILE, maintain_order=True):
            table = self.tables[file].filter(np.isin(self.tables[file].lines, found["source_line"]))
            case_ids = found.get_column("case_id", default=None)
            table.report(severity, range(len(found)), found["_cause"].item, remedy, case_ids)

    def _stacked(self, frames: dict[str, pl.DataFrame]) -> pl.DataFrame:
        """Each file has typed the user's own columns by itself, so two may differ in kind or in unit."""
        columns = dict.fromkeys(column for frame in frames.values() for column in frame.drop(*SOURCE).columns)
        for column in (column for column in columns if column not in self.spec.columns):
            having = [file for file, frame in frames.items() if column in frame]
            kinds = {file: frames[file][column].dtype for file in having if frames[file][column].count()}
            # One file may write yes and no where another writes 1 and 0.
            is_binary = all(set(frames[file][column]) <= {0, 1, None} for file in kinds)
            is_numeric = is_binary or all(kind.is_numeric() for kind in kinds.values())
            units = {unit for file in kinds if is_numeric for unit in _units(self.tables[file], column)}
            is_text = len(units) > 1 if is_numeric else len(set(kinds.values())) > 1
            if is_text:
                cause = f"{column} differs in kind or unit between {' and '.join(kinds)}, so it is text."
                remedy = "To use it in statistics, write it alike in every file."
                self.tables[list(kinds)[-1]].report("warning", [0], cause, remedy)
            for file in having:
                if is_text:
                    cells = _as_written(self.tables[file], frames[file], column)
                    frames[file] = frames[file].with_columns(cells.alias(column))
                elif kinds and file not in kinds:  # An empty column is text, which would spread.
                    frames[file] = frames[file].drop(column)
        return pl.concat(frames.values(), how="diagonal_relaxed").select(*columns, *SOURCE)

    def _spelt_alike(self, frame: pl.DataFrame) -> pl.DataFrame:
        for cells in frame.drop(self.spec.columns[0], *SOURCE).select(pl.col(pl.String)):
            name = cells.name
            # As within a file, the user's own ids and short codes may differ in case alone.
            if name not in self.spec.columns and (name.endswith("_id") or (cells.str.len_chars() < 3).all()):
                continue
            key = partial(value_key, name) if name in self.spec.columns else spelling_key
            for old, new in respellings(cells, self.known.get(name, ()), key).items():
                cause = pl.lit(f"In {name}, {quoted(old)} is read as {quoted(new)}.")
                self._report("info", frame.filter(cells == old).head(1), cause, TELL_APART)
                frame = frame.with_columns(pl.col(name).replace(old, new))
        return frame

    def _settled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """One row for each id, from its first filled cells, or each group's rows from its first file."""
        group, is_own = list(self.spec.group), FILE.ne(imported_file(self.name))
        disputed = self._disputed(frame.filter(is_own))
        frame = frame.join(disputed, group, "anti", nulls_equal=True, maintain_order="left")
        if self.spec.has_row_per_id:
            return frame.group_by(group, maintain_order=True).agg(pl.all().drop_nulls().first())
        rows = frame.with_columns(_first=FILE.first().over(group), _imported=(~is_own).sum().over(group))
        is_kept = FILE.eq(pl.col("_first"))
        cause = pl.format("{} says exactly the same. The row is left out.", "_first")
        self._report("info", rows.filter(is_own & ~is_kept), cause, KEEP_ONE)
        # The user may have meant to correct one instance, and not to drop the others.
        fewer = rows.filter(is_kept).filter(pl.len().over(group) < pl.col("_imported"))
        cause = pl.format("{} imported rows of {} give way to fewer here.", "_imported", self._named_group)
        remedy = f"To keep the others, copy them here from {imported_file(self.name)}."
        self._report("info", fewer.unique(group, keep="first"), cause, remedy)
        return rows.filter(is_kept).select(frame.columns)

    def _disputed(self, own: pl.DataFrame) -> pl.DataFrame:
        """A case's cells may be spread over files, but a file that has a step must have all its rows."""
        group, columns = list(self.spec.group), own.drop(*SOURCE).columns
        if self.spec.has_row_per_id:
            agree = pl.all_horizontal(pl.col(columns).drop_nulls().n_unique() <= 1)
        else:
            agree = pl.struct(columns).n_unique() * FILE.n_unique() == pl.len()
        rows = own.filter(FILE.n_unique().over(group) > 1).filter(~agree.over(group))
        files = FILE.unique(maintain_order=True).str.join(" and ").over(group)
        cause = pl.format("{} disagree on {}. Each such row is left out.", files, self._named_group)
        self._report("error", rows, cause, KEEP_ONE)
        for file, line in rows.select(*SOURCE).iter_rows():
            self.lost_lines[file].append(line)
        return rows

    def _check_unnamed(self, frame: pl.DataFrame, person: str) -> None:
        """A correction that does not say whose row it corrects would pass for one more opinion."""
        subject = [column for column in self.spec.group if column != person]
        is_shared = FILE.n_unique().over(subject) > 1
        rows = frame.filter(is_shared, pl.col(person).is_null(), FILE.ne(imported_file(self.name)))
        cause = pl.lit(f"Rows with no {person} count as one more person beside those in other files.")
        self._report("warning", rows.unique("source_file", keep="first"), cause, f"Fill in {person}.")

    @property
    def _named_group(self) -> pl.Expr:
        return pl.struct(self.spec.group).map_elements(described, pl.String)


def _as_written(table: Table, rows: pl.DataFrame, column: str) -> pl.Series:
    """Without their units, 200 mL and 0.3 L would still pass for numbers in a metric or a label."""
    if column not in table:
        return rows[column].cast(pl.String)
    return table.text(column).gather(np.searchsorted(table.lines, rows["source_line"]))


def _units(table: Table, column: str) -> list[str]:
    """What a file writes after most of a column's numbers, if anything."""
    if column not in table:
        return []
    return table.written(column).str.extract(UNIT).drop_nulls().str.to_lowercase().mode().sort().to_list()[:1]
