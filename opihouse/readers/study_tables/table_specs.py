"""The columns and keys of a study's six tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from opihouse.readers.names import event_name, name_key, quoted, spelling_key
from opihouse.settings.input_files import TableName
from opihouse.study import IMPORTS_FOLDER

SOURCE = {"source_file": pl.String(), "source_line": pl.Int64()}


@dataclass(frozen=True)
class TableSpec:
    required: tuple[str, ...]
    optional: tuple[str, ...]
    key: tuple[str, ...]
    takes_extras: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    @property
    def group(self) -> tuple[str, ...]:
        """Rows that share these columns come from one file, so no correction adds to what it corrects."""
        return tuple(column for column in self.key if not column.endswith("_s"))

    @property
    def has_row_per_id(self) -> bool:
        return len(self.key) == 1


TABLES: dict[TableName, TableSpec] = {
    "cases": TableSpec(
        ("case_id", "surgeon_id"),
        ("procedure", "platform", "performed_on", "expertise", "case_order"),
        key=("case_id",),
        takes_extras=True,
    ),
    "surgeons": TableSpec(
        ("surgeon_id",), ("expertise", "dominant_hand"), key=("surgeon_id",), takes_extras=True
    ),
    "annotations": TableSpec(
        ("case_id", "step", "start_s", "stop_s"),
        ("annotator_id", "sigma_s"),
        key=("case_id", "step", "start_s", "stop_s", "annotator_id"),
    ),
    "events": TableSpec(("case_id", "time_s", "event"), (), key=("case_id", "time_s", "event")),
    "ratings": TableSpec(
        ("case_id", "scale", "domain", "score"),
        ("rater_id", "step", "start_s"),
        key=("case_id", "scale", "domain", "rater_id", "step", "start_s"),
    ),
    "outcomes": TableSpec(("case_id",), (), key=("case_id",), takes_extras=True),
}


def column_type(column: str) -> pl.DataType:
    if column.endswith("_s") or column in ("score", "case_order"):
        return pl.Float64()
    return pl.Date() if column == "performed_on" else pl.String()


def imported_file(table: TableName) -> str:
    """The file of a table that `opihouse import` writes, relative to the study."""
    return f"{IMPORTS_FOLDER}/{table}.csv"


def described(cells: Mapping[str, object]) -> str:
    """Some cells of a row, as messages name them."""
    return ", ".join(f"{column} {quoted(cell)}" for column, cell in cells.items() if cell)


def value_key(column: str, cell: object) -> str:
    """Equal for the cells of a column that a build takes for one value."""
    key = {"event": event_name, "scale": name_key, "domain": name_key}.get(column, spelling_key)
    return key(str(cell or ""))
