"""Gives a study one way of finding fixations, since counts by different filters cannot be compared."""

from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np

from opihouse.errors import DataIssue
from opihouse.physiology.gaze_samples import UNNAMED_FILTER, GazeFile
from opihouse.readers.names import quoted
from opihouse.readers.prepared import Row
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.fixations import classify_movements
from opihouse_udfs.physiology.gaze import UNKNOWN, Gaze, number_events

Source = Literal["exported", "ivt", "none"]


def possible_sources(file: GazeFile) -> Row:
    return {"exported_filter": file.exported_filter, "has_directions": bool(file.gaze.has_direction.any())}


def own_source(file: Row, settings: GazeSettings) -> Source:
    """What a file gets when no other is considered. `file` holds its `possible_sources`."""
    if file["exported_filter"] and settings.fixations != "ivt":
        return "exported"
    return "ivt" if file["has_directions"] and settings.fixations != "exported" else "none"


def choose_sources(files: list[Row], settings: GazeSettings) -> tuple[list[Source], DataIssue | None]:
    """The commonest exported filter stands, unless I-VT can be run on more files than have it.

    An export that does not name its filter is taken to have the commonest.
    """
    counts = Counter(sorted(file["exported_filter"] for file in files if file["exported_filter"]))
    commonest = next((name for name, _ in counts.most_common() if name != UNNAMED_FILTER), UNNAMED_FILTER)
    has_it = [file["exported_filter"] in (commonest, UNNAMED_FILTER) for file in files]
    can_run = [file["has_directions"] for file in files]
    use_ivt = sum(can_run) > sum(has_it) if settings.fixations == "auto" else settings.fixations == "ivt"
    shared: Source = "ivt" if use_ivt else "exported"
    sources: list[Source] = [shared if has else "none" for has in (can_run if use_ivt else has_it)]
    if all(source == own_source(file, settings) for file, source in zip(files, sources, strict=True)):
        return sources, None
    examples = {file["exported_filter"]: file["source_file"] for file in reversed(files)}
    found = "; ".join(
        f"{quoted(name) if name else 'none'} in {example}" for name, example in examples.items()
    )
    outcome = (
        "Fixations were found again by I-VT" if use_ivt else f"Only those of {quoted(commonest)} are used"
    )
    cause = (
        f"The recordings have different fixation filters, such as {found}. {outcome}, so that cases compare."
    )
    remedy = "Export all with one filter, or set gaze.fixations to ivt in study.yml."
    return sources, DataIssue("warning", "gaze", cause, remedy)


def with_movements(file: GazeFile, source: Source, settings: GazeSettings) -> tuple[Gaze, str | None]:
    """The samples with that source's movement types, and the name of its filter."""
    gaze = file.gaze
    if source == "exported":
        return gaze, file.exported_filter
    if source == "ivt":
        movement = classify_movements(gaze, settings.saccade_deg_s, settings.max_gap_s)
        name = f"opihouse I-VT ({settings.saccade_deg_s:g} deg/s)"
    else:
        movement, name = np.full(len(gaze.time_s), UNKNOWN, np.int8), None
        which = "from the study's filter" if file.exported_filter else "in Eye movement type"
        cause = f"It has no fixations {which}, so the measures of fixations and saccades are NULL."
        remedy = "Export it with the same fixation filter as the others, and with its gaze directions."
        file.issues.append(DataIssue("warning", file.name, cause, remedy))
    event = number_events(gaze.time_s, movement, movement, settings.max_gap_s)
    return replace(gaze, movement=movement, event=event), name
