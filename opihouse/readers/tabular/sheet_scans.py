"""What calamine cannot tell of a sheet: its size before it is loaded, its formats and its empty formulas."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring, iterparse

from opihouse.errors import BadFileError
from opihouse.readers import limits

# Of those that ECMA-376 (18.8.30) numbers without spelling them out, the ones that change a cell's meaning.
BUILT_IN_FORMATS = {
    "9": "0%",
    "10": "0.00%",
    "18": "h:mm AM/PM",
    "20": "h:mm",
    "21": "h:mm:ss",
    "45": "mm:ss",
    "47": "mm:ss.0",
}
TELLING_FORMAT = re.compile(r"%|^00+$|^\[(h+|m+|s+)\]|^h+:mm|^m+:ss")
# A sheet is loaded as a full rectangle, however few of its cells are filled.
FREE_CELLS = 10**6
MAX_CELLS_PER_FILLED = 100
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"

Place = tuple[int, int]  # row and column, from 0


@dataclass
class SheetScan:
    file: str
    name: str
    height: int = 0
    width: int = 0
    filled: int = 0
    formats: dict[Place, str] = field(default_factory=dict)
    uncalculated: list[Place] = field(default_factory=list)

    def add(self, last_row: int, last_column: int, count: int = 1) -> None:
        self.height, self.width = max(self.height, last_row + 1), max(self.width, last_column + 1)
        self.filled += count
        size = self.height * self.width
        if size > max(FREE_CELLS, MAX_CELLS_PER_FILLED * self.filled):
            cause = (
                f"The sheet {self.name} reaches row {self.height:,} and column {self.width:,}, "
                "far outside its table."
            )
            remedy = "Go to its last cell with Ctrl+End, delete the stray rows or columns, and save it."
            raise BadFileError(self.file, cause, remedy)
        limits.refuse_above(limits.MAX_WORKBOOK_CELLS, size, "cells or more on one sheet", self.file)


def scan_sheets(archive: zipfile.ZipFile, file: str) -> dict[str, SheetScan]:
    """Stream through the sheets of an XLSX or ODS file, and refuse one that is too large to load."""
    unpacked_bytes = sum(member.file_size for member in archive.infolist())
    limits.refuse_above(limits.MAX_WORKBOOK_BYTES, unpacked_bytes, "bytes once unpacked", file)
    scans = _scan_ods(archive, file) if "content.xml" in archive.namelist() else _scan_xlsx(archive, file)
    return {scan.name: scan for scan in scans}


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where an XLSX file keeps each sheet."""
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")).lstrip("/") for link in links}
    return {
        sheet.get("name", ""): parts[link]
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def _xlsx_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """By style number, the formats that matter, without their colours, padding and literal text."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = (BUILT_IN_FORMATS | own).get(style.get("numFmtId", ""), "")
        code = re.sub(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]', "", code.lower()).split(";")[0].strip()
        if TELLING_FORMAT.search(code):
            formats[str(number)] = code
    return formats


def _scan_xlsx(archive: zipfile.ZipFile, file: str) -> Iterator[SheetScan]:
    formats = _xlsx_formats(archive)
    book = fromstring(archive.read("xl/workbook.xml"))
    hidden = {
        each.get("name") for each in book.iterfind(".//{*}sheet") if each.get("state", "visible") != "visible"
    }
    # XlsxWriter stores 0 for every formula, and leaves the rest to whatever opens the file.
    zero_is_a_stand_in = any(each.get("fullCalcOnLoad") == "1" for each in book.iterfind("{*}calcPr"))
    for name, part in sheet_parts(archive).items():
        if name in hidden:
            continue
        scan, row = SheetScan(file, name), -1
        for element in _ends(archive, part, "row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column_number(letters) if letters else column + 1
                if not len(cell):
                    continue
                scan.add(row, column)
                if code := formats.get(cell.get("s", "0")):
                    scan.formats[row, column] = code
                if cell[0].tag.endswith("}f") and cell.get("t") != "str":
                    stored = cell.findtext("{*}v")
                    if not stored or (zero_is_a_stand_in and stored == "0"):
                        scan.uncalculated.append((row, column))
        yield scan


def _column_number(letters: str) -> int:
    return sum(26**power * (ord(letter) - ord("@")) for power, letter in enumerate(letters.upper()[::-1])) - 1


def _ends(archive: zipfile.ZipFile, part: str, *tags: str) -> Iterator[Element]:
    """Each such element once it is whole. It is emptied afterwards, so the file is never in memory."""
    endings = tuple("}" + tag for tag in tags)
    with archive.open(part) as xml:
        for _, element in iterparse(xml):
            if element.tag.endswith(endings):
                yield element
                element.clear()


def _scan_ods(archive: zipfile.ZipFile, file: str) -> Iterator[SheetScan]:
    # A sheet's name comes with its end, so until then its number stands in.
    number = 1
    scan, row = SheetScan(file, f"number {number}"), 0
    for element in _ends(archive, "content.xml", "table-row", "table"):
        if element.tag == f"{_TABLE}table":
            scan.name = element.get(f"{_TABLE}name", "")
            yield scan
            number += 1
            scan, row = SheetScan(file, f"number {number}"), 0
            continue
        rows, column = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
        for cell in element:
            columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            if kind := cell.get(_VALUE_TYPE):
                scan.add(rows[-1], columns[-1], len(rows) * len(columns))
                if code := _ods_format(kind, "".join(cell.itertext()).strip()):
                    scan.formats |= {(each, at): code for each in rows for at in columns}
            elif cell.get(f"{_TABLE}formula") and not len(cell):
                scan.uncalculated.append((row, column))
            column = columns.stop
        row = rows.stop


def _ods_format(kind: str, shown: str) -> str | None:
    if kind == "percentage":
        return "0%"
    return "0" * len(shown) if kind == "float" and re.fullmatch(r"0\d+", shown) else None
