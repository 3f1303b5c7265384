"""Parse an annotation tool's XML, expanding no entities."""

import math
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from opihouse.importers.framework.source_files import SourceFile

MAX_XML_MIB = 64  # about 200,000 annotations


def parse_xml(file: SourceFile, root_tag: str, tool: str) -> Element:
    save_again = f"Open it in {tool} and save it again, or check the format's name."
    if file.path.stat().st_size > MAX_XML_MIB * 2**20:
        raise file.error(f"It is larger than {MAX_XML_MIB} MiB.", f"Check that it is an {tool} file.")
    try:
        root = ElementTree.fromstring(file.path.read_bytes(), forbid_dtd=False, forbid_entities=True)
    except DefusedXmlException as error:
        raise file.error("It defines XML entities, which are never expanded.", save_again) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise file.error(f"It is not readable XML ({error}).", save_again) from error
    if root.tag != root_tag:
        raise file.error(f"It is not an {tool} annotation file.", save_again)
    return root


def number(file: SourceFile, element: Element, attribute: str) -> float:
    text = element.get(attribute, "")
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    cause = f"An element <{element.tag}> has {attribute}={text!r}, which is not a time."
    raise file.error(cause, "Correct it in the annotation tool and save the file again.")
