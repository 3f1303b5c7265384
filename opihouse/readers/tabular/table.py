"""A table that has been split into columns, and what each column says as text, numbers, times or dates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers import limits
from opihouse.readers.names import did_you_mean, name_key, quoted, signs_as_words, snake_case
from opihouse.readers.tabular import dates, time_units, values
from opihouse.readers.tabular.cells import Layout
from opihouse.settings.input_files import TableFormat, TextFormat

Severity = Literal["error", "warning", "info"]
# Enough rows to see how a column writes its numbers.
SAMPLE_ROWS = 2000
NO_BREAK = re.compile("[\xa0\u202f]")
BIRTH = re.compile(r"birth|born|(^|_)dob|geb|naissance|nacimiento|生年")


@dataclass(frozen=True)
class Table:
    """Columns go by name, in any case and spacing, or by position from 1.

    An empty or NA cell is null. Unless the reading is `strict`, so is an unreadable one: see `unreadable`.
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
    study_format: TableFormat | None = None
    """Of one of the study's own tables. A cell that contradicts it is refused."""
    units: Mapping[str, str | None] = field(default_factory=dict)
    """The columns of times that do not count seconds, and their units: None where nothing says."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def headers(self) -> list[str]:
        return self.layout.headers

    @cached_property
    def columns(self) -> list[str]:
        """The headers in snake_case. Where only signs tell two apart, as in ER+ and ER-, those are words."""
        counts = Counter(map(snake_case, self.headers))
        return [
            snake_case(signs_as_words(header) if counts[snake_case(header)] > 1 else header)
            for header in self.headers
        ]

    def position(self, column: str | int) -> int | None:
        if isinstance(column, int):
            return column if 1 <= column <= len(self.headers) else None
        found = [at for at, header in enumerate(self.headers, 1) if header == column]
        if not found and (key := name_key(column)):
            found = [at for at, name in enumerate(self.columns, 1) if name.replace("_", "") == key]
        if len(found) > 1:
            cause = f"Columns {found[0]} and {found[1]} are both called {quoted(column)}."
            raise self.refusal(cause, "Rename or remove one.")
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
            raise self.refusal(f"It has no column {column}. {has}.", remedy)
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

    def note(self, severity: Severity, cause: str, remedy: str) -> None:
        """Record a problem of the columns, on the line of their names."""
        self.issues.append(DataIssue(severity, self.name, cause, remedy, self.layout.header_line))

    def report_emptied(
        self, column: str | int, read: pl.Series, kind: str, case_ids: pl.Series | None
    ) -> None:
        """Warn of each cell that `read` lacks, in a column whose rows can do without it."""
        rows, cause = self.unreadable(column, read), self.holds(column, kind)
        self.report(
            "warning", rows, lambda row: f"{cause(row)} It is left empty.", "Correct the cell.", case_ids
        )

    def refusal(self, cause: str, remedy: str, row: int | None = None) -> BadFileError:
        """The error for what makes the whole file unusable: a row, or else its columns."""
        line = self.layout.header_line if row is None else int(self.lines[row])
        return BadFileError(self.name, cause, remedy, line)

    def written(self, column: str | int) -> pl.Series:
        """The cells as text, NA included."""
        cells = self.raw(column)
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String)

    def text(self, column: str | int, *, missing: tuple[str, ...] = values.MISSING) -> pl.Series:
        def clean(cell: str) -> str | None:
            # Exports write ="007" to keep a spreadsheet from dropping the zeros.
            bare = re.sub(r'^="([^"]+)"$', r"\1", cell)
            return None if cell.lower() in missing else unicodedata.normalize("NFC", NO_BREAK.sub(" ", bare))

        return values.respelt(self.written(column), clean)

    def ids(
        self, column: str | int, names: Collection[str], missing: tuple[str, ...] = values.MISSING
    ) -> pl.Series:
        """The column as text, in which `names` are ids although they look like empty cells."""
        cells, written = self.text(column, missing=missing), self.written(column)
        return written.zip_with(written.is_in(list(names)).fill_null(False), cells)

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
            raise self.refusal(self.holds(column, kind)(rows[0]), "Correct the cell or empty it.", rows[0])
        return read

    def _ambiguous(self, column: str | int, row: int, doubt: str, remedy: str) -> BadFileError:
        cause = f"{self.label(column)} holds {quoted(self.raw(column)[row])}, and nothing settles {doubt}."
        return self.refusal(cause, remedy, row)

    def _contradicts(self, column: str | int, row: int, setting: str) -> BadFileError:
        stated = getattr(self.text_format, setting)
        cell = quoted(self.raw(column)[row])
        cause = f"{self.label(column)} holds {cell}, but study.yml says {setting}: {stated}."
        remedy = f"Correct the cell, or set {self.format_setting(setting)} to what this table uses."
        return self.refusal(cause, remedy, row)

    def format_setting(self, setting: str) -> str:
        """Where study.yml states something for this one file of the study's tables."""
        if "/" in self.name:
            return f'{self.setting}.files."{self.name}".{setting}'
        return f"{self.setting}.formats.{self.name.rpartition('.')[0].lower()}.{setting}"

    def numbers(self, column: str | int, *, strict: bool = True) -> pl.Series:
        cells = self.raw(column)
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            read = cells.cast(pl.Float64)
        else:
            read = self._parse_numbers(column, cells.cast(pl.String))
        return self._checked(column, values.finite(read), "a number", strict)

    def _parse_numbers(self, column: str | int, cells: pl.Series) -> pl.Series:
        if self.study_format and (mark := self.study_format.decimal):
            cells = values.plain_digits(cells)
            read = values.to_numbers(cells, mark)
            contrary = (read.is_not_null() & ~values.fits(cells, mark)).arg_true()
            # A column of words may hold a version number.
            if (
                len(contrary)
                and read.count() >= (~values.is_one_of(cells.drop_nulls(), values.NO_VALUE)).sum() / 2
            ):
                raise self._contradicts(column, contrary[0], "decimal")
            return read.scatter(contrary, None)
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
        if self.study_format:
            remedy += f" If other files differ, set {self.format_setting('decimal')} instead."
        raise self._ambiguous(
            column, (commas if len(commas) else points)[0], "whether that marks decimals or thousands", remedy
        )

    def seconds(self, column: str | int, *, strict: bool = True) -> pl.Series:
        """Numbers in the column's unit or their own, h:mm:ss, and a spreadsheet's time cells."""
        cells = self.raw(column)
        read = self.numbers(column, strict=False)
        unreadable = self.unreadable(column, read)
        # Zero is the same in every unit.
        if self.label(column) in self.units and len(rows := (read != 0).arg_true()):
            times, per = self._unit_s(column, rows[0])
            read = pl.Series(read.to_numpy() * times / per, nan_to_null=True)
        if cells.dtype == pl.String and len(unreadable):
            cells = values.plain_digits(cells)
            read = read.fill_null(self._seconds_with_units(column, cells)).fill_null(
                self._clock_seconds(column, cells)
            )
        return self._checked(column, values.finite(read), "seconds or h:mm:ss", strict)

    def _unit_s(self, column: str | int, row: int) -> tuple[float, float | np.ndarray]:
        """The seconds that 1 stands for in a column of times, as a fraction. Messages point to `row`."""
        unit = self.units.get(self.label(column), "s")
        if unit is None:
            remedy = (
                f"Put the unit in its header, as in {self.label(column)} or {self.label(column)[:-1]}ms, "
                f"or set "
                f"{self.format_setting('time_unit')} in study.yml to s, ms, minutes, hours or frames."
            )
            raise self._ambiguous(column, row, "its unit", remedy)
        if unit != "frames":
            return time_units.SECONDS[unit]
        stated = self.study_format and self.study_format.frame_rate_hz
        header = next((each for each in time_units.RATE_HEADERS if each in self), None)
        rates = self.numbers(header) if header else pl.Series([None] * len(self), dtype=pl.Float64)
        rates = rates.fill_null(stated or 0)
        if len(rows := ((rates <= 0) & self.raw(column).is_not_null()).arg_true()):
            remedy = (
                f"Set {self.format_setting('frame_rate_hz')} in study.yml, "
                "or give each row its video's rate in a column fps."
            )
            raise self._ambiguous(column, rows[0], "how many frames make a second", remedy)
        return 1, np.where(rates > 0, rates, np.nan) if header or not stated else stated

    def _seconds_with_units(self, column: str | int, cells: pl.Series) -> pl.Series:
        number, word = cells.str.extract_groups(r"^(.*\d) ?(\p{L}+)$").struct.unnest()
        units = word.str.to_lowercase().replace_strict(time_units.UNITS, default=None)
        units_s = {unit: times / per for unit, (times, per) in time_units.SECONDS.items()}
        return (self._parse_numbers(column, number) * units.replace_strict(units_s, default=None)).round(9)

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
            if self.study_format and len(rows := (two_parts & (seconds % 1 > 0)).arg_true()):
                raise self._contradicts(column, rows[0], "two_part_times")
            total = total * (1 + 59 * two_parts.cast(pl.Int8))
        # As 60 + 1.01 is not the float that "61.01" gives.
        return pl.select(pl.when(hours.is_null() | (minutes < 60)).then(total.round(9))).to_series()

    def dates(self, column: str | int) -> pl.Series:
        cells = values.plain_digits(self.written(column))
        stated = self.text_format.date_order
        readings = {
            cell: dates.readings(cell, stated == "year_first")
            for cell in cells.drop_nulls().unique(maintain_order=True)
        }
        orders = [stated] if stated else dates.possible_orders(readings.values())
        for cell, by_order in readings.items():
            if stated and by_order and stated not in by_order:
                raise self._contradicts(column, (cells == cell).arg_true()[0], "date_order")
            if len({by_order.get(order) for order in orders or dates.ORDERS}) > 1:
                remedy = (
                    f"Write dates like 2024-03-31, or set {self.setting}.date_order to day_first, "
                    "month_first or year_first in study.yml."
                )
                if self.study_format:
                    remedy += f" If other files differ, set {self.format_setting('date_order')} instead."
                raise self._ambiguous(
                    column, (cells == cell).arg_true()[0], "the order of day, month and year", remedy
                )
        read = pl.Series([readings[cell].get(orders[0]) if cell else None for cell in cells], dtype=pl.Date)
        return self._in_their_century(column, cells, read)

    def _in_their_century(self, column: str | int, cells: pl.Series, read: pl.Series) -> pl.Series:
        """Two digits leave the century open. A birth lies in the past, but another date may be a plan."""
        is_birth = bool(BIRTH.search(self.label(column)))
        latest = date.today() + timedelta(days=0 if is_birth else 366)
        rows = [row for row in (read > latest).arg_true() if dates.lacks_century(cells[row])]
        if rows and not is_birth:
            raise self._ambiguous(column, rows[0], "its century", "Write the year with four digits.")
        return read.scatter(rows, read.gather(rows).dt.offset_by("-100y")) if rows else read
