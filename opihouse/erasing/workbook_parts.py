"""Finds the XML parts of an XLSX file.

Loading and saving it with openpyxl would drop shapes, and the stored results of every formula.
"""

import io
import posixpath
import zipfile
from xml.dom.minidom import Document, Element

from defusedxml.minidom import parse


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
