"""Empties rows of an XLSX sheet. The other rows keep their numbers, so formulas keep their meaning."""

import io
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

from opihouse.erasing.workbook_attachments import without_attachments
from opihouse.erasing.workbook_parts import elements, parse_part
from opihouse.readers.tabular.sheet_scans import sheet_parts

STRINGS = "xl/sharedStrings.xml"


def workbook_without(path: Path, sheet_name: str | None, lines: Collection[int]) -> bytes:
    stream = io.BytesIO()
    try:
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
            part = sheet_parts(old)[sheet_name or ""]
            edited = {part: parse_part(old, part)}
            for row in elements(edited[part], "row"):
                if int(row.getAttribute("r")) in lines:
                    # Other cells may share it, and Excel lists it in a part of its own.
                    if elements(row, "f"):
                        raise ValueError(f"row {row.getAttribute('r')} holds a formula")
                    _empty(row)
            edited |= without_attachments(old, part, edited[part], lines)
            if STRINGS in old.namelist():
                names = [name for name in old.namelist() if name.endswith(".xml") and "sheets/" in name]
                sheets = (edited.get(name) or parse_part(old, name) for name in names)
                edited[STRINGS] = _without_unused(parse_part(old, STRINGS), sheets)
            for name in old.namelist():
                new.writestr(name, edited[name].toxml("UTF-8") if name in edited else old.read(name))
    except (LookupError, ExpatError, zipfile.BadZipFile) as error:
        raise ValueError("it is not laid out as Excel lays out a workbook") from error
    return stream.getvalue()


def _without_unused(strings: Document, sheets: Iterable[Document]) -> Document:
    """A workbook keeps its texts in one list, to which cells refer by position."""
    cells = (cell for sheet in sheets for cell in elements(sheet, "c") if cell.getAttribute("t") == "s")
    used = {int(text.nodeValue or "") for cell in cells for v in elements(cell, "v") for text in v.childNodes}
    for position, entry in enumerate(elements(strings, "si")):
        if position not in used:
            _empty(entry)
            entry.appendChild(strings.createElement(entry.tagName.removesuffix("si") + "t"))
    return strings


def _empty(element: Element) -> None:
    for child in list(element.childNodes):
        element.removeChild(child)
