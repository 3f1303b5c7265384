"""ANVIL annotation files (.anvil)."""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.marks import Mark, import_marks, media_name
from opihouse.importers.framework.source_files import SourceFile
from opihouse.importers.framework.xml import number, parse_xml

OPTIONS = ("case_id", "annotator_id")
STEP_ATTRIBUTES = ("step", "phase", "gesture", "label", "type")


def wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() == ".anvil"


def read(files: list[SourceFile], out: Contribution) -> None:
    import_marks(files, _parse, out)


def _parse(file: SourceFile, out: Contribution) -> list[Mark]:
    root = parse_xml(file, "annotation", "ANVIL")
    videos = root.findall("head/video[@master='true']") or root.findall("head/video")
    case_names = (*(media_name(video.get("src")) for video in videos), file.name.stem)
    coder = root.findtext("head/info[@key='coder']", "").strip() or None
    marks = []
    for track in root.iterfind("body//track[el]"):
        track_name = track.get("name", "").strip()
        if track.get("type", "primary") != "primary":
            out.skip(f"{file.name}, track {track_name!r}", "Only primary tracks are read.")
            continue
        attribute = _step_attribute(track, out)
        for element in track.iterfind("el"):
            values = {item.get("name", ""): item.text or "" for item in element.iterfind("attribute")}
            label = values.get(attribute, "").strip() or track_name
            start_s, stop_s = number(file, element, "start"), number(file, element, "end")
            marks.append(Mark(case_names, coder, label, start_s, stop_s, track_name))
    return marks


def _step_attribute(track: Element, out: Contribution) -> str:
    names = list(dict.fromkeys(item.get("name", "") for item in track.iterfind("el/attribute")))
    likely = [name for known in STEP_ATTRIBUTES for name in names if name.lower() == known]
    chosen = [*likely, *names, ""][0]
    if len(names) > 1:
        out.note(f"Steps in track {track.get('name')!r} are named by its attribute {chosen!r} alone.")
    return chosen
