"""A table that has been split into columns, and what each column says as text, numbers, times or dates."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers import dates, limits, values
from opihouse.readers.cells import Layout
from opihouse.readers.names import did_you_mean, name_key, quoted, snake_case
from opihouse.settings.files import TextFormat

Severity = Literal["error", "warning", "info"]
# Enough rows to see how a column writes its numbers.
SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Table:
    """Columns go by name, in any case and spacing, or by position from 1.

    An empty or NA cell is null. With `strict=False` so is an unreadable one, which `unreadable` then finds.
    """

    name: str
    layout: Layout
    cells: pl.DataFrame
    lines: np.ndarray
    text_format: TextFormat
    setting: str
    issues: list[DataIssue] = field(default_factory=list)
    is_broken_off: bool = False
    """Whether the file ends as one does whose writing or copying was cut short."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def headers(self) -> list[str]:
        return self.layout.headers

    @property
    def columns(self) -> list[str]:
        return [snake_case(header) for header in self.headers]

    def position(self, column: str | int) -> int | None:
        if isinstance(column, int):
            return column if 1 <= column <= len(self.headers) else None
        found = [at for at, header in enumerate(self.headers, 1) if header == column]
        if not found and (key := name_key(column)):
            found = [at for at, header in enumerate(self.headers, 1) if name_key(header) == key]
        if len(found) > 1:
            cause = f"Columns {found[0]} and {found[1]} are both called {quoted(column)}."
            raise BadFileError(self.name, cause, "Rename or remove one.", self.layout.header_line)
        return found[0] if found else None

    def __contains__(self, column: str | int) -> bool:
        return self.position(column) is not None

    def raw(self, column: str | int) -> pl.Series:
        at = self.position(column)
        if at is None:
            named = ", ".join(quoted(header) for header in self.headers[:12] if header)
            has = (
                f"Its columns are {named}{', ...' * (len(self.headers) > 12)}"
                if named
                else f"It has {len(self.headers)} unnamed column(s)"
            )
            remedy = (
                f"{did_you_mean(str(column), self.columns)}Rename the column, "
                f"or map it under {self.setting} in study.yml."
            )
            raise BadFileError(
                self.name, f"It has no column {column}. {has}.", remedy, self.layout.header_line
            )
        return self.cells.to_series(at - 1)

    def label(self, column: str | int) -> str:
        """The column as messages name it."""
        return column if isinstance(column, str) else self.columns[column - 1] or f"column {column}"

    def filter(self, keep: pl.Series | np.ndarray) -> "Table":
        """Some of the rows. Their issues go to the same list."""
        mask = np.asarray(keep)
        return self if mask.all() else replace(self, cells=self.cells.filter(mask), lines=self.lines[mask])

    def report(
        self,
        severity: Severity,
        rows: Sequence[int] | pl.Series | np.ndarray,
        cause: str | Callable[[int], str],
        remedy: str,
        case_ids: pl.Series | None = None,
    ) -> None:
        """Record one problem for each of the rows, which are counted from 0."""
        worded = cause if callable(cause) else lambda _: cause
        for row in map(int, rows[: limits.MAX_ISSUES_OF_A_KIND]):
            case_id = None if case_ids is None else case_ids[row]
            self.issues.append(
                DataIssue(severity, self.name, worded(row), remedy, int(self.lines[row]), case_id)
            )
        if (more := len(rows) - limits.MAX_ISSUES_OF_A_KIND) > 0:
            row = int(rows[-more])
            summary = f"{worded(row)} The same goes for {more - 1:,} more below." if more > 1 else worded(row)
            self.issues.append(DataIssue(severity, self.name, summary, remedy, int(self.lines[row])))

    def written(self, column: str | int) -> pl.Series:
        """The cells as text, NA included."""
        cells = self.raw(column)
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String)

    def text(self, column: str | int, *, missing: tuple[str, ...] = values.MISSING) -> pl.Series:
        cells = self.written(column)
        changes = {}
        for cell in cells.drop_nulls().unique():
            # Exports write ="007" to keep a spreadsheet from dropping the zeros.
            bare = re.sub(r'^="([^"]+)"$', r"\1", cell)
            clean = None if cell.lower() in missing else unicodedata.normalize("NFC", bare)
            if clean != cell:
                changes[cell] = clean
        return cells.replace(changes) if changes else cells

    def unreadable(self, column: str | int, read: pl.Series) -> pl.Series:
        """The rows whose cell holds something that `read` lacks."""
        rows = read.is_null().arg_true()
        cells = self.raw(column).gather(rows)
        if cells.dtype.is_float():
            return rows.filter(cells.is_infinite())
        cells = cells.cast(pl.String)
        return rows.filter(cells.is_not_null() & ~values.is_one_of(cells, values.NO_VALUE))

    def holds(self, column: str | int, kind: str) -> Callable[[int], str]:
        """Words the cause for a row that `unreadable` found."""
        return lambda row: f"{self.label(column)} holds {quoted(self.raw(column)[row])}, which is not {kind}."

    def _checked(self, column: str | int, read: pl.Series, kind: str, strict: bool) -> pl.Series:
        if strict and len(rows := self.unreadable(column, read)):
            cause = self.holds(column, kind)(rows[0])
            raise BadFileError(self.name, cause, "Correct the cell or empty it.", int(self.lines[rows[0]]))
        return read

    def _ambiguous(self, column: str | int, row: int, doubt: str, remedy: str) -> BadFileError:
        cause = f"{self.label(column)} holds {quoted(self.raw(column)[row])}, and nothing settles {doubt}."
        return BadFileError(self.name, cause, remedy, int(self.lines[row]))

    def numbers(self, column: str | int, *, strict: bool = True) -> pl.Series:
        cells = self.raw(column)
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            read = cells.cast(pl.Float64)
        else:
            read = self._parse_numbers(column, cells.cast(pl.String))
        return self._checked(column, values.finite(read), "a number", strict)

    def _parse_numbers(self, column: str | int, cells: pl.Series) -> pl.Series:
        plain = cells.cast(pl.Float64, strict=False)
        others = cells.filter(plain.is_null())
        if not others.str.contains(r"\d").any():
            head = cells.head(SAMPLE_ROWS)
            if values.decimal_marks(head) or not cells.str.contains(values.AMBIGUOUS["point"]).any():
                return plain
        cells = values.plain_digits(cells)
        return values.to_numbers(cells, self._decimal_mark(column, cells))

    def _decimal_mark(self, column: str | int, cells: pl.Series) -> values.DecimalMark:
        """How to read 1.234 and 1,234: as the column shows, as study.yml says, or as the table shows."""
        points, commas = (
            cells.str.contains(values.AMBIGUOUS[mark]).arg_true() for mark in ("point", "comma")
        )
        if not len(points) and not len(commas):
            return "point"
        if len(shown := values.decimal_marks(cells)) == 1:
            return shown.pop()
        for at, name in enumerate(self.columns, 1):
            if not name.endswith("_id") and self.raw(at).dtype == pl.String:
                shown |= values.decimal_marks(self.raw(at).head(SAMPLE_ROWS))
        delimiter = self.layout.delimiter
        # Whoever writes 1.200 as a decimal writes 850 as 850.000.
        looks_grouped = (
            cells.gather(points).str.ends_with("0").any() and cells.str.contains(r"^\d{2,3}$").any()
        )
        only_points = "comma" not in shown and not len(commas) and (bool(shown) or not looks_grouped)
        if only_points and (delimiter == "," or shown):
            return "point"
        if self.text_format.decimal:
            return self.text_format.decimal
        if only_points and delimiter != ";":
            return "point"
        # Semicolons come with decimal commas, whatever a version number in another column suggests.
        if shown == {"comma"} or (shown == {"point"} and delimiter != ";"):
            return shown.pop()
        remedy = f"Set {self.setting}.decimal to point or comma in study.yml."
        raise self._ambiguous(
            column, (commas if len(commas) else points)[0], "whether that marks decimals or thousands", remedy
        )

    def seconds(self, column: str | int, *, strict: bool = True) -> pl.Series:
        """Numbers of seconds, h:mm:ss, and a spreadsheet's time cells."""
        cells = self.raw(column)
        read = self.numbers(column, strict=False)
        if cells.dtype == pl.String and len(self.unreadable(column, read)):
            cells = values.plain_digits(cells)
            with_unit = cells.str.extract(r"^(.*\d) ?(?:s|sec|秒)$")
            read = read.fill_null(self._parse_numbers(column, with_unit)).fill_null(
                self._clock_seconds(column, cells)
            )
        return self._checked(column, read, "seconds or h:mm:ss", strict)

    def _clock_seconds(self, column: str | int, cells: pl.Series) -> pl.Series:
        parts = values.clock_parts(cells)
        sign, hours, minutes, seconds = parts.get_columns()
        two_parts = hours.is_null() & minutes.is_not_null()
        meaning = self.text_format.two_part_times
        if two_parts.any() and not meaning:
            beside = [self.raw(at) for at, name in enumerate(self.columns, 1) if name.endswith("_s")]
            times = values.clock_parts(
                pl.concat([cells, *(each for each in beside if each.dtype == pl.String)])
            )
            # No recording lasts a day, nobody writes fractions of a minute after hours, and a video
            # player that shows 1:02:03 shows 2:03 before the hour.
            shows_minutes = (pl.col("minutes") >= 24) | (pl.col("seconds") % 1 > 0)
            if not times.select(
                ((pl.col("hours").is_null() & shows_minutes) | (pl.col("hours") > 0)).any()
            ).item():
                remedy = (
                    f"Write seconds, or set {self.setting}.two_part_times to minutes_seconds or "
                    "hours_minutes."
                )
                raise self._ambiguous(
                    column, two_parts.arg_true()[0], "whether it starts with hours or minutes", remedy
                )
        total = sign * (hours.fill_null(0) * 3600 + minutes * 60 + seconds)
        if meaning == "hours_minutes":
            total = total * (1 + 59 * two_parts.cast(pl.Int8))
        # As 60 + 1.01 is not the float that "61.01" gives.
        return pl.select(pl.when(hours.is_null() | (minutes < 60)).then(total.round(9))).to_series()

    def dates(self, column: str | int, *, strict: bool = True) -> pl.Series:
        cells = values.plain_digits(self.written(column))
        readings = {cell: dates.readings(cell) for cell in cells.drop_nulls().unique(maintain_order=True)}
        orders = dates.possible_orders(readings.values())
        if self.text_format.date_order and (not orders or self.text_format.date_order in orders):
            orders = [self.text_format.date_order]
        for cell, by_order in readings.items():
            if len({by_order.get(order) for order in orders or dates.ORDERS}) > 1:
                remedy = (
                    f"Write dates like 2024-03-31, or set {self.setting}.date_order to day_first, "
                    "month_first or year_first in study.yml."
                )
                raise self._ambiguous(
                    column, (cells == cell).arg_true()[0], "the order of day, month and year", remedy
                )
        read = pl.Series([readings[cell].get(orders[0]) if cell else None for cell in cells], dtype=pl.Date)
        return self._checked(column, read, "a date", strict)
