"""ELAN annotation files (.eaf)."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.marks import Mark, import_marks, media_name
from opihouse.importers.framework.source_files import SourceFile
from opihouse.importers.framework.xml import number, parse_xml

OPTIONS = ("case_id", "annotator_id")
ROLE = r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:rater|annotator|coder|observer|reviewer)[ _#-]*"
# As in "Rater #2 TASK", "steps_coderB" or, with a code that is an id by itself, "Rater R1".
RATER_IN_TIER_NAME = re.compile(rf"{ROLE}(?:(?P<code>[A-Za-z]{{1,2}}\d+)|\d+|[A-Z](?![A-Za-z]))")


class Timed(NamedTuple):
    start_s: float
    stop_s: float
    annotator_id: str | None


def wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() == ".eaf"


def read(files: list[SourceFile], out: Contribution) -> None:
    import_marks(files, _parse, out)


def _parse(file: SourceFile, out: Contribution) -> list[Mark]:
    root = parse_xml(file, "ANNOTATION_DOCUMENT", "ELAN")
    if any(header.get("TIME_UNITS", "milliseconds") != "milliseconds" for header in root.iterfind("HEADER")):
        raise file.error("Its times are not in milliseconds.", "Open it in ELAN and save it again.")
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    case_names = (*(media_name(item.get("MEDIA_URL")) for item in media), file.name.stem)
    # ELAN's clock starts this far into the first, or master, video.
    origin_ms = number(file, media[0], "TIME_ORIGIN") if media and media[0].get("TIME_ORIGIN") else 0
    if origin_ms:
        out.note(f"{file.name}: its video's offset of {origin_ms / 1000:g} s was added to its times.")
    slots_s = {
        slot.get("TIME_SLOT_ID"): (number(file, slot, "TIME_VALUE") + origin_ms) / 1000
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    tiers = {tier: tier.findall("ANNOTATION/*") for tier in root.iterfind("TIER")}
    times = _times(tiers, slots_s)
    labelled_parents = {each.get("ANNOTATION_REF") for each in times if _label(each)} - {None}
    marks = []
    for tier, annotations in tiers.items():
        place, (_, subject) = f"{file.name}, tier {tier.get('TIER_ID', '')!r}", _annotator_and_subject(tier)
        is_named_by_others = any(each.get("ANNOTATION_ID") in labelled_parents for each in annotations)
        # Without one of its instances, a step would look shorter.
        untimed_labels = {_label(each) for each in annotations if each not in times}
        for annotation in annotations:
            label = _label(annotation)
            if label in untimed_labels:
                out.skip(place, "Its labels that lack times of their own, even once, are left out.")
            elif annotation.tag == "REF_ANNOTATION" and not label:
                continue
            elif label or not is_named_by_others:
                start_s, stop_s, annotator_id = times[annotation]
                marks.append(Mark(case_names, annotator_id, label or subject, start_s, stop_s, subject))
            elif annotation.get("ANNOTATION_ID") not in labelled_parents:
                out.skip(f"{place} at {times[annotation].start_s:g} s", "No tier gives it a name.")
    return marks


def _label(annotation: Element) -> str:
    return " ".join(annotation.findtext("ANNOTATION_VALUE", "").split())


def _annotator_and_subject(tier: Element) -> tuple[str | None, str]:
    """Who made the tier, and its name without them."""
    name, stated = tier.get("TIER_ID", ""), tier.get("ANNOTATOR", "").strip()
    # The name comes first, since a copied tier keeps the ANNOTATOR of its original.
    if rater := RATER_IN_TIER_NAME.search(name):
        annotator_id, subject = rater["code"] or rater[0], RATER_IN_TIER_NAME.sub("", name)
    else:
        annotator_id = stated
        subject = (
            re.sub(rf"(?:{ROLE}|(?<![^\W_])){re.escape(stated)}(?![^\W_])", "", name) if stated else name
        )
    return annotator_id or None, subject.strip(" _-@.:()") or name


def _times(tiers: dict[Element, list[Element]], slots_s: dict[str | None, float]) -> dict[Element, Timed]:
    """An associated annotation has its parent's times. The parts of a symbolic subdivision have none."""
    times: dict[Element, Timed] = {}
    associated: dict[str | None, list[tuple[Element, str | None]]] = {}
    for tier, annotations in tiers.items():
        annotator_id, _ = _annotator_and_subject(tier)
        parents = [each.get("ANNOTATION_REF") for each in annotations]
        is_association = None not in parents and len(set(parents)) == len(parents)
        for annotation, parent in zip(annotations, parents, strict=True):
            start_s, stop_s = (slots_s.get(annotation.get(f"TIME_SLOT_REF{end}", "")) for end in (1, 2))
            if start_s is not None and stop_s is not None:
                times[annotation] = Timed(start_s, stop_s, annotator_id)
            elif is_association:
                associated.setdefault(parent, []).append((annotation, annotator_id))
    unvisited = list(times)
    while unvisited:
        timed = unvisited.pop()
        for annotation, annotator_id in associated.pop(timed.get("ANNOTATION_ID"), ()):
            times[annotation] = times[timed]._replace(annotator_id=annotator_id or times[timed].annotator_id)
            unvisited.append(annotation)
    return times
