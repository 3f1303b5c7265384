"""Add cells to one sheet of an XLSX file and copy the rest untouched.

Loading and saving it with openpyxl would drop shapes, and the stored results of every formula.
"""

import io
import posixpath
import re
import zipfile
from pathlib import Path
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

from defusedxml.minidom import parse

from opihouse.importers.framework.contribution import Cell
from opihouse.importers.framework.table_edits import Cells, Edits
from opihouse.readers.tabular.any_format import Table


def edit_workbook(source: Path, target: Path, table: Table, edits: Edits) -> None:
    try:
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
            part = sheet_part(old, table.layout.sheet)
            sheet = _Sheet(parse_part(old, part))
            for line, cells in (
                edits.by_line(table) | dict(enumerate(edits.rows, sheet.last_line + 1))
            ).items():
                sheet.set_cells(line, cells)
            for name in old.namelist():
                new.writestr(name, sheet.to_bytes() if name == part else old.read(name))
    except (LookupError, ExpatError, zipfile.BadZipFile) as error:
        raise ValueError("it is not laid out as Excel lays out a workbook") from error


def parse_part(workbook: zipfile.ZipFile, part: str) -> Document:
    # minidom keeps namespace prefixes, which Excel relies on and ElementTree would rename.
    return parse(io.BytesIO(workbook.read(part)))


def elements(parent: Document | Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", tag))


def sheet_part(workbook: zipfile.ZipFile, sheet_name: str | None) -> str:
    sheets = elements(parse_part(workbook, "xl/workbook.xml"), "sheet")
    sheet = {each.getAttribute("name"): each for each in sheets}[sheet_name or ""]
    link_id = {name.rpartition(":")[2]: value for name, value in sheet.attributes.items()}["id"]
    links = elements(parse_part(workbook, "xl/_rels/workbook.xml.rels"), "Relationship")
    location = {link.getAttribute("Id"): link.getAttribute("Target") for link in links}[link_id]
    return posixpath.join("/xl", location).lstrip("/")


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


class _Sheet:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.data = elements(document, "sheetData")[0]
        self.prefix = self.data.tagName.removesuffix("sheetData")
        self.rows = {int(row.getAttribute("r")): row for row in elements(self.data, "row")}
        used = [
            line for line, row in self.rows.items() if any(elements(row, tag) for tag in ("v", "f", "is"))
        ]
        self.last_line = max(used)

    def _element(self, tag: str, child: Element | str | None = None, **attributes: str) -> Element:
        element = self.document.createElement(self.prefix + tag)
        for name, value in attributes.items():
            element.setAttribute(name, value)
        if child is not None:
            element.appendChild(self.document.createTextNode(child) if isinstance(child, str) else child)
        return element

    def _cell(self, reference: str, cell: Cell) -> Element:
        # It has no style, as a time format would turn seconds into days. An inline string is never a formula.
        if isinstance(cell, str):
            if re.search(r"[\0-\b\v\f\x0e-\x1f]", cell):
                raise ValueError(f"{cell!r} holds a control character")
            return self._element(
                "c", self._element("is", self._element("t", cell)), r=reference, t="inlineStr"
            )
        return self._element("c", self._element("v", repr(cell)), r=reference)

    def set_cells(self, line: int, cells: Cells) -> None:
        row = self.rows.setdefault(line, self._element("row", r=str(line)))
        held = {each.getAttribute("r"): each for each in elements(row, "c")}
        if "" in held:
            raise ValueError("its cells have no addresses")
        for each in held.values():
            row.removeChild(each)
        for column, cell in cells.items():
            reference = f"{_column_letters(column)}{line}"
            if reference in held and elements(held[reference], "f"):
                raise ValueError(f"cell {reference} holds a formula")
            held[reference] = self._cell(reference, cell)
        for reference in sorted(held, key=lambda reference: (len(reference), reference)):
            row.appendChild(held[reference])
        if row.hasAttribute("spans"):
            row.removeAttribute("spans")

    def to_bytes(self) -> bytes:
        self.data.childNodes[:] = [self.rows[line] for line in sorted(self.rows)]
        # Like spans, this is an optional hint, and now out of date.
        for extent in elements(self.document, "dimension"):
            elements(self.document, "worksheet")[0].removeChild(extent)
        return self.document.toxml("UTF-8", standalone=True)
