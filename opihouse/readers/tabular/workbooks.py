"""Split a workbook into cells of text, as they were typed and as a CSV file would hold them."""

import datetime
import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.names import name_key, quoted
from opihouse.readers.tabular.cells import HEAD_ROWS, Layout, RawCells, cells_of, find_header
from opihouse.readers.tabular.sheet_scans import Place, SheetScan, scan_sheets
from opihouse.settings.input_files import TextFormat

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

DAY_S = 24 * 3600
ELAPSED = {"h": (3600, "h"), "m": (60, "min"), "s": (1, "s")}


def workbook_cells(
    path: Path, name: str, expected: Collection[str], header: bool, text_format: TextFormat, setting: str
) -> RawCells:
    """Read the visible sheet that holds the table."""
    from python_calamine import CalamineError, CalamineWorkbook

    scans = {}
    can_merge = path.suffix.lower() != ".ods"
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                scans = scan_sheets(archive, name)
        with CalamineWorkbook.from_path(path) as workbook:
            layout = _find_table(workbook, path, name, expected, header)
            limits.refuse_above(limits.MAX_COLUMNS, len(layout.headers), "columns", name)
            sheet = workbook.get_sheet_by_name(str(layout.sheet), load_merged_cells=can_merge)
            typed = sheet.to_python(skip_empty_area=False)
            merged = sheet.merged_cell_ranges if can_merge else []
    except (CalamineError, zipfile.BadZipFile, ParseError, LookupError, ValueError) as error:
        remedy = "Save it again as XLSX, without a password, or as CSV."
        raise BadFileError(name, f"It cannot be read as a workbook ({error}).", remedy) from error
    scan = scans.get(sheet.name, SheetScan(name, sheet.name))
    mark = "," if text_format.decimal == "comma" else "."
    rows = [
        [_cell_text(cell, scan.formats.get((line, at), ""), mark) for at, cell in enumerate(row)]
        for line, row in enumerate(typed)
    ]
    doubtful = _doubtful_times(typed, scan, layout, expected)
    if doubtful and max(doubtful.values()) < DAY_S and not text_format.two_part_times:
        line, at = next(iter(doubtful))
        cause = (
            f"{layout.headers[at]} holds {quoted(rows[line][at])}. The times are whole minutes, "
            "as when a spreadsheet takes a typed 12:30 for hours and minutes."
        )
        remedy = (
            f"Set {setting}.two_part_times to minutes_seconds if 12:30 stood for 750 s, "
            "or to hours_minutes if the times are right as shown."
        )
        raise BadFileError(name, cause, remedy, line + 1)
    for (line, at), seconds in doubtful.items():
        rows[line][at] = _clock_text(seconds).removesuffix(":00")
    _fill_merged(rows, merged, layout)
    # Read from the bottom, so that each column keeps its first line.
    uncalculated = {
        at + 1: line + 1 for line, at in scan.uncalculated[::-1] if line + 1 >= layout.first_data_line
    }
    return cells_of(rows[layout.first_data_line - 1 :], replace(layout, uncalculated=uncalculated))


def _find_table(
    workbook: "CalamineWorkbook", path: Path, name: str, expected: Collection[str], header: bool
) -> Layout:
    from python_calamine import SheetVisibleEnum

    sheets = []
    for about in workbook.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.end is None:
            continue
        # An XLS file has not been scanned.
        limits.refuse_above(limits.MAX_WORKBOOK_CELLS, (sheet.end[0] + 1) * (sheet.end[1] + 1), "cells", name)
        head = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
        matches, layout = find_header([[_cell_text(cell) for cell in row] for row in head], expected, header)
        sheets.append((matches, replace(layout, sheet=about.name)))
    if not sheets:
        raise BadFileError(name, "The workbook is empty.", "Fill it in or delete it.")
    most = max(matches for matches, _ in sheets)
    # A sheet per year must not be read in part, even if one year has an extra column.
    best = [layout for matches, layout in sheets if matches > most / 2 or not most]
    # A file in a table's folder may name its sheet after either.
    for title in (path.stem, name.rpartition("/")[0]):
        best = [
            layout for layout in best if title and name_key(layout.sheet or "") == name_key(title)
        ] or best
    if len(best) > 1:
        cause = f"Several sheets could be the table: {', '.join(str(layout.sheet) for layout in best)}."
        raise BadFileError(name, cause, f"Put all rows on one sheet and call it {path.stem}.")
    return best[0]


def _seconds(value: object) -> float | None:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    return value.total_seconds() if isinstance(value, datetime.timedelta) else None


def _clock_text(seconds: float) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    fraction = f"{rest:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' * (seconds < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{fraction}"


def _number_text(number: float, mark: str) -> str:
    # A fourth decimal shows that the point of 1.234 does not mark thousands.
    text = f"{number:.0f}" if number % 1 == 0 else re.sub(r"\.\d{3}$", r"\g<0>0", repr(number))
    return text.replace(".", mark)


def _cell_text(value: object, number_format: str = "", mark: str = ".") -> str:
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, int | float):
        if "%" in number_format:
            return _number_text(float(f"{value * 100:.15g}"), mark) + "%"
        is_padded = set(number_format) == {"0"} and value % 1 == 0
        return _number_text(value, mark).zfill(len(number_format) * is_padded)
    if (seconds := _seconds(value)) is None:
        return str(value)
    if elapsed := re.fullmatch(r"\[([hms])+\](\.0+)?", number_format):
        unit_s, unit = ELAPSED[elapsed[1]]
        return f"{_number_text(round(seconds / unit_s, 9), mark)} {unit}"
    text = _clock_text(seconds)
    return text.removesuffix(":00") if re.fullmatch(r"\[?h+\]?:mm", number_format) else text


def _doubtful_times(
    typed: Sequence[Sequence[object]], scan: SheetScan, layout: Layout, expected: Collection[str]
) -> dict[Place, float]:
    """The cells that may have been typed as minutes and seconds, since 12:30 is stored as 12:30:00.

    Excel gives such a cell the format h:mm, which tells. LibreOffice does not, nor Excel from 24:00 on.
    """
    columns = [at for at, name in enumerate(layout.headers) if name_key(name) in expected]
    times = {
        (line, at): seconds
        for line, row in enumerate(typed)
        for at in columns
        if (seconds := _seconds(row[at]))
        and seconds > 0
        and not re.fullmatch(r"\[?h+\]?:mm|\[\w+\](\.0+)?", scan.formats.get((line, at), ""))
    }
    whole = {place: seconds for place, seconds in times.items() if seconds % 60 == 0}
    # Whoever types 0:02:35 types 0:02:00 too.
    types_hours = any(seconds < 3600 and seconds % 60 and not seconds % 1 for seconds in times.values())
    shows_all_parts = all(
        seconds < 3600 and re.fullmatch(r"h:mm:ss|m+:ss(\.0+)?", scan.formats.get(place, ""))
        for place, seconds in whole.items()
    )
    return {} if types_hours or shows_all_parts or len(whole) < len(times) / 2 else whole


def _fill_merged(rows: list[list[str]], ranges: Sequence[tuple[Place, Place]], layout: Layout) -> None:
    """A cell merged down over several rows, such as a case's id, belongs to each of them."""
    for (top, column), (bottom, _) in ranges:
        if layout.first_data_line - 1 <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
