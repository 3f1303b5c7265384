"""ELAN annotation files (.eaf)."""

import re
from pathlib import PurePosixPath

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.marks import Mark, import_marks, media_name
from opihouse.importers.framework.sources import SourceFile
from opihouse.importers.framework.xml import number, parse_xml

# As in "Rater #2 TASK" or "steps_coderB".
RATER_IN_TIER_NAME = re.compile(r"(?i:rater|annotator|coder|observer|reviewer)[ _#-]*(\d+|[A-Z](?![A-Za-z]))")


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
    marks = []
    for tier in root.iterfind("TIER"):
        tier_name = tier.get("TIER_ID", "")
        # The name comes first, since a copied tier keeps the ANNOTATOR of its original.
        rater = RATER_IN_TIER_NAME.search(tier_name)
        annotator_id = rater[0] if rater else tier.get("ANNOTATOR", "").strip() or None
        subject = RATER_IN_TIER_NAME.sub("", tier_name).strip(" _-@.:()") or tier_name
        for annotation in tier.iterfind("ANNOTATION/*"):
            start_s, stop_s = (slots_s.get(annotation.get(f"TIME_SLOT_REF{end}", "")) for end in (1, 2))
            if start_s is None or stop_s is None:
                reason = "Its annotations that have no times of their own are left out."
                out.skip(f"{file.name}, tier {tier_name!r}", reason)
                continue
            label = " ".join(annotation.findtext("ANNOTATION_VALUE", "").split()) or subject
            marks.append(Mark(case_names, annotator_id, label, start_s, stop_s, subject))
    return marks
