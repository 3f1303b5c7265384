"""Split a workbook into cells of text."""

import datetime
import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.cells import HEAD_ROWS, Cells, Layout, find_header, text_frame
from opihouse.readers.names import name_key


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        # A fourth decimal shows that the point of 1.234 does not mark thousands.
        return f"{value:.0f}" if value.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", repr(value))
    if isinstance(value, datetime.timedelta):
        return _cell_text(value.total_seconds())
    return str(value)


def workbook_cells(path: Path, name: str, expected: Collection[str], header: bool) -> Cells:
    """Read the visible sheet that holds the table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = []
    can_merge = path.suffix.lower() != ".ods"
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked_bytes = sum(member.file_size for member in archive.infolist())
            limits.refuse_above(limits.MAX_WORKBOOK_BYTES, unpacked_bytes, "bytes once unpacked", name)
        with CalamineWorkbook.from_path(path) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=can_merge)
                if sheet.end is None:
                    continue
                limits.refuse_above(
                    limits.MAX_WORKBOOK_CELLS, (sheet.end[0] + 1) * (sheet.end[1] + 1), "cells", name
                )
                typed = sheet.to_python(skip_empty_area=False)
                rows = [[_cell_text(cell) for cell in row] for row in typed]
                matches, layout = find_header(rows[:HEAD_ROWS], expected, header)
                columns = [at for at, name in enumerate(layout.headers) if name_key(name) in expected]
                _restore_two_part_times(rows, typed, columns)
                if can_merge:
                    _fill_merged(rows, sheet.merged_cell_ranges or [], layout)
                sheets.append((matches, replace(layout, sheet=about.name), rows))
    except (CalamineError, zipfile.BadZipFile) as error:
        remedy = "Save it again as XLSX, without a password, or as CSV."
        raise BadFileError(name, f"It cannot be read as a workbook ({error}).", remedy) from error
    if not sheets:
        raise BadFileError(name, "The workbook is empty.", "Fill it in or delete it.")
    most = max(matches for matches, _, _ in sheets)
    # A sheet per year must not be read in part, even if one year has an extra column.
    best = [sheet for sheet in sheets if sheet[0] > most / 2 or not most]
    best = [sheet for sheet in best if name_key(sheet[1].sheet or "") == name_key(path.stem)] or best
    if len(best) > 1:
        cause = f"Several sheets could be the table: {', '.join(str(layout.sheet) for _, layout, _ in best)}."
        raise BadFileError(name, cause, f"Put all rows on one sheet and call it {path.stem}.")
    _, layout, rows = best[0]
    body = rows[layout.first_data_line - 1 :]
    return Cells(layout, text_frame(body, len(layout.headers)), np.arange(len(body)) + layout.first_data_line)


def _restore_two_part_times(
    rows: list[list[str]], typed: Sequence[Sequence[object]], columns: Sequence[int]
) -> None:
    """A spreadsheet stores a typed 12:30 as 12:30:00, though it may have meant minutes and seconds.

    Times that all look so go back to how they were typed, to be settled as in a text file.
    """
    seconds = {}
    for line, row in enumerate(typed):
        for at in columns:
            if isinstance(cell := row[at], datetime.time):
                cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
            if isinstance(cell, datetime.timedelta):
                seconds[line, at] = cell.total_seconds()
    if (
        seconds
        and max(seconds.values()) >= 3600
        and all(each >= 0 and each % 60 == 0 for each in seconds.values())
    ):
        for (line, at), each in seconds.items():
            rows[line][at] = f"{each // 3600:.0f}:{each // 60 % 60:02.0f}"


def _fill_merged(
    rows: list[list[str]], ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]], layout: Layout
) -> None:
    """A cell merged down over several rows, such as a case's id, belongs to each of them."""
    for (top, column), (bottom, _) in ranges:
        if layout.first_data_line - 1 <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
