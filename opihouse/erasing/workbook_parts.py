"""Opens the XML parts of an XLSX file for editing.

Loading and saving it with openpyxl would drop shapes, and the stored results of every formula.
"""

import io
import zipfile
from xml.dom.minidom import Document, Element

from defusedxml.minidom import parse


def parse_part(workbook: zipfile.ZipFile, part: str) -> Document:
    # minidom keeps namespace prefixes, which Excel relies on and ElementTree would rename.
    return parse(io.BytesIO(workbook.read(part)))


def elements(parent: Document | Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", tag))
