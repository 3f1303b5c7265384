"""Turn what annotation tools export into cases, annotations and events."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from urllib.parse import unquote

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.import_rows import ORIGIN, Row
from opihouse.importers.framework.source_files import SourceFile
from opihouse.readers.study_tables.table_specs import value_key

Claim = tuple[str, str, str]


@dataclass(frozen=True)
class Mark:
    """A step, or an event if it has no `stop_s`. Times are on the video's clock."""

    case_names: tuple[str | None, ...]
    """What its case may be called, likeliest first."""
    annotator_id: str | None
    label: str
    start_s: float
    stop_s: float | None = None
    tier: str = ""
    """Its tier, track or subject."""
    details: Row = field(default_factory=dict)

    @property
    def case_id(self) -> str:
        return next(filter(None, self.case_names))

    @property
    def claim(self) -> Claim:
        """Equal for the marks that a build would add up, however they are spelt."""
        label = value_key("event" if self.stop_s is None else "step", self.label)
        return value_key("case_id", self.case_id), value_key("annotator_id", self.annotator_id), label


def media_name(location: str | None) -> str | None:
    """A video's name without folders or suffix, from a path or URL on any system."""
    return PureWindowsPath(unquote(location or "")).stem.strip() or None


def case_matcher(out: Contribution) -> Callable[[str], str | None]:
    """Finds the study's own spelling of a case id, if it has the case."""
    known = out.case_ids
    spellings = {case_id.casefold(): case_id for case_id in known}
    return lambda name: name if name in known else spellings.get(name.casefold())


def import_marks(
    files: list[SourceFile], parse: Callable[[SourceFile, Contribution], list[Mark]], out: Contribution
) -> None:
    as_in_study = case_matcher(out)
    parsed: dict[SourceFile, list[Mark]] = {}
    for file in files:
        with out.skipping_bad_file():
            if not (marks := _forward_marks(file, parse(file, out), out)):
                raise file.error("It holds no annotations that can be imported.", "Check the export.")
            parsed[file] = marks
    parsed = _identify(parsed, as_in_study, out)
    shared_labels = {label for marks in parsed.values() for label in _labels_in_several_tiers(marks)}
    for label in sorted(shared_labels):
        out.note(f"One annotator has {label!r} in several tiers or subjects, so it is named 'TIER: {label}'.")
    origins: dict[Claim, SourceFile] = {}
    for file, marks in parsed.items():
        marks = [
            replace(mark, label=f"{mark.tier}: {mark.label}")
            if mark.tier and mark.label in shared_labels
            else mark
            for mark in marks
        ]
        with out.skipping_bad_file():
            origins |= _claim(file, marks, origins)
            for mark in marks:
                _add(mark, file.origin, out)
    case_ids = {str(row["case_id"]) for row in out.rows["cases"]}
    if new_cases := {each for each in case_ids if not as_in_study(each) and not out.is_erased(each)}:
        out.note(
            f"Cases that the study did not have: {len(new_cases)}, such as {min(new_cases)!r}. "
            "Exports do not name the surgeon, so list the cases with their surgeon_id in your cases table."
        )


def _forward_marks(file: SourceFile, marks: list[Mark], out: Contribution) -> list[Mark]:
    kept = []
    for mark in marks:
        if mark.stop_s is None or mark.stop_s > mark.start_s:
            kept.append(mark)
        else:
            out.skip(f"{file.name}, {mark.label} at {mark.start_s:g} s", "It does not stop after it starts.")
    return kept


def _identify(
    parsed: dict[SourceFile, list[Mark]], as_in_study: Callable[[str], str | None], out: Contribution
) -> dict[SourceFile, list[Mark]]:
    """Settle cases and annotators: the user's choice, then a case of the study, then the export's."""
    options = out.options
    every = [mark for marks in parsed.values() for mark in marks]
    for flag, choice, found in [
        ("--case", options.case_id, {mark.case_id for mark in every}),
        ("--annotator", options.annotator_id, {mark.annotator_id for mark in every if mark.annotator_id}),
    ]:
        if choice and len(found) > 1:
            examples = ", ".join(sorted(found)[:3])
            raise OpihouseError(
                f"{flag} would merge {len(found)} {flag.lstrip('-')}s that the source keeps apart "
                f"({examples}). Import each by itself, or leave the option out."
            )

    def identify(mark: Mark) -> Mark:
        names = [options.case_id] if options.case_id else [name for name in mark.case_names if name]
        # Under its video's name, an erased case would come back.
        matches = *map(as_in_study, names), *filter(out.is_erased, names)
        return replace(
            mark, case_names=(*matches, *names), annotator_id=options.annotator_id or mark.annotator_id
        )

    return {file: [identify(mark) for mark in marks] for file, marks in parsed.items()}


def _labels_in_several_tiers(marks: list[Mark]) -> set[str]:
    """Such tiers may be two hands or two unnamed annotators. Either way they must not add up as one step."""
    tiers: dict[tuple[str, str | None, str], set[str]] = defaultdict(set)
    for mark in marks:
        tiers[mark.case_id, mark.annotator_id, mark.label].add(mark.tier)
    return {label for (*_, label), found in tiers.items() if len(found) > 1}


def _claim(file: SourceFile, marks: list[Mark], origins: dict[Claim, SourceFile]) -> dict[Claim, SourceFile]:
    for mark in marks:
        if other := origins.get(mark.claim):
            raise file.error(
                f"{other.name} has {mark.label!r} for the same case, {mark.case_id}, and the same annotator.",
                "If this file is no copy, import it by itself with --annotator or --case.",
            )
    return {mark.claim: file for mark in marks}


def _add(mark: Mark, origin: str, out: Contribution) -> None:
    case_id, details = mark.case_id, {"annotator_id": mark.annotator_id, **mark.details, ORIGIN: origin}
    out.add_row("cases", case_id=case_id, surgeon_id=None)
    if mark.stop_s is None:
        time_s = round(mark.start_s + _video_to_event_clock_s(case_id, out), 6)
        out.add_row("events", case_id=case_id, time_s=time_s, event=mark.label, **details)
    else:
        start_s, stop_s = round(mark.start_s, 6), round(mark.stop_s, 6)
        out.add_row(
            "annotations", case_id=case_id, step=mark.label, start_s=start_s, stop_s=stop_s, **details
        )


def _video_to_event_clock_s(case_id: str, out: Contribution) -> float:
    """A build shifts the events table by the event log's offset, which need not be the video's."""
    offsets = out.settings.clock_offsets
    own = offsets.cases[case_id].model_dump(exclude_none=True) if case_id in offsets.cases else {}
    return float(own.get("annotations_s", offsets.annotations_s) - own.get("events_s", offsets.events_s))
