"""Removes the links and comments of rows of an XLSX sheet, which are stored apart from their cells."""

import posixpath
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

from opihouse.erasing.workbook_parts import elements, parse_part

# By the last word of a relationship's type.
COMMENT_TAGS = {"comments": "comment", "threadedComment": "threadedComment"}


def without_attachments(
    workbook: zipfile.ZipFile, part: str, sheet: Document, lines: Collection[int]
) -> dict[str, Document]:
    """Edits `sheet` in place, and returns the other parts that change with it."""
    link_ids = set(map(_link_id, _remove_on_lines(sheet, "hyperlink", lines)))
    link_ids -= set(map(_link_id, elements(sheet, "hyperlink")))
    for links in elements(sheet, "hyperlinks"):
        if not elements(links, "hyperlink"):
            _remove(links)  # Excel takes an empty list for damage.
    folder, name = posixpath.split(part)
    relations = f"{folder}/_rels/{name}.rels"
    if relations not in workbook.namelist():
        return {}
    edited = {relations: parse_part(workbook, relations)}
    for relation in elements(edited[relations], "Relationship"):
        kind = relation.getAttribute("Type").rpartition("/")[2]
        target = posixpath.normpath(posixpath.join("/", folder, relation.getAttribute("Target"))).lstrip("/")
        if relation.getAttribute("Id") in link_ids:
            _remove(relation)
        elif kind in COMMENT_TAGS:
            edited[target] = parse_part(workbook, target)
            _remove_on_lines(edited[target], COMMENT_TAGS[kind], lines)
        elif kind == "vmlDrawing":
            with suppress(ExpatError):  # It is not always XML, and holds none of a comment's words.
                edited[target] = _without_comment_boxes(parse_part(workbook, target), lines)
    return edited


def _remove_on_lines(document: Document, tag: str, lines: Collection[int]) -> list[Element]:
    removed = []
    for element in elements(document, tag):
        ends = [int(number) for number in re.findall(r"\d+", element.getAttribute("ref"))]
        covered = range(ends[0], ends[-1] + 1)
        if own := sum(line in covered for line in lines):
            if own < len(covered):
                raise ValueError(f"the {tag} on {element.getAttribute('ref')} covers other rows too")
            _remove(element)
            removed.append(element)
    return removed


def _without_comment_boxes(drawing: Document, lines: Collection[int]) -> Document:
    for shape in elements(drawing, "shape"):
        notes = [data for data in elements(shape, "ClientData") if data.getAttribute("ObjectType") == "Note"]
        rows = (text for note in notes for row in elements(note, "Row") for text in row.childNodes)
        if any(int(row.nodeValue or "") + 1 in lines for row in rows):
            _remove(shape)
    return drawing


def _link_id(link: Element) -> str | None:
    return next((value for name, value in link.attributes.items() if name.endswith(":id")), None)


def _remove(element: Element) -> None:
    assert element.parentNode is not None
    element.parentNode.removeChild(element)
