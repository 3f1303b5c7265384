"""Read one case's recording, in any robot's layout, into checked columns with standard names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers import clock
from opihouse.readers.cells import NUMBER
from opihouse.readers.mapping import mapped_tracks, named_columns, read_track, standard_tracks
from opihouse.readers.names import event_name, quoted, snake_case
from opihouse.readers.pedals import pedal_state, press_times
from opihouse.readers.recording_files import file_role, find_recordings
from opihouse.readers.streams import Stream, on_one_clock
from opihouse.readers.tables import Table, read_table
from opihouse.readers.tracking import trusted_tracks
from opihouse.settings.files import TRACK_PATTERN, RecordingSettings, TrackMapping
from opihouse.study import Study
from opihouse_udfs.traces import HANDS

__all__ = ["Recording", "find_recordings", "read_recording"]

Mappings = dict[str, tuple[TrackMapping, list[float]]]


@dataclass(frozen=True)
class Recording:
    """`columns` starts with a strictly increasing `time_s`. NaN marks a missing or distrusted value."""

    columns: dict[str, np.ndarray]
    events: list[tuple[float, str]]
    logged_events: list[str]
    shifts: list[tuple[float, str]]
    """When a track jumped and stayed. Its positions before and after cannot be compared."""
    issues: list[DataIssue]
    is_broken_off: bool


@dataclass(frozen=True)
class _Part:
    """Rows that share a clock, in the order of their times as logged."""

    stream: Stream
    lines: np.ndarray
    presses: dict[str, list[float]]
    origin_s: float


def read_recording(study: Study, files: tuple[Path, ...], settings: RecordingSettings) -> Recording:
    """Clean values come back exactly as logged. An unusable recording raises `BadFileError`."""
    tables: list[Table] = []
    parts: list[_Part] = []
    # A wild value may overflow when it is squared, which only makes it a larger jump.
    with np.errstate(over="ignore", invalid="ignore"):
        for path in files:
            table = read_table(
                path,
                study.relative(path),
                settings,
                expected=named_columns(settings),
                header=settings.header,
                log=True,
                setting="kinematics",
            )
            tables.append(table)
            parts += _parts(table, settings, file_role(path, settings)[1])
        file = tables[0].name
        issues = [issue for table in tables for issue in table.issues] + _absent_files(file, files, settings)
        origin_s = min((part.origin_s for part in parts), default=0)
        streams: list[Stream] = []
        presses: dict[str, list[float]] = {}
        shifts: list[tuple[float, str]] = []
        for part in parts:
            time = _since(origin_s, part.stream.time)
            tracks, faults, own_shifts = trusted_tracks(
                part.stream.file, part.lines, time, part.stream.tracks, settings.checks
            )
            issues += faults
            shifts += own_shifts
            streams += [Stream(part.stream.file, time, tracks)] if tracks else []
            for event, times in part.presses.items():
                # Where every arm's rows repeat a pedal, one copy is enough.
                presses.setdefault(event, _since(origin_s, np.array(times)).tolist())
    if not any(name != "camera" for stream in streams for name in stream.tracks):
        remedy = (
            "It needs columns such as left_x_mm, left_y_mm and left_z_mm, or kinematics.tracks in study.yml."
        )
        raise BadFileError(
            file, "It has no positions of a hand or an instrument.", remedy, tables[0].layout.header_line
        )
    time, tracks, notes = on_one_clock(streams)
    if len(streams) > 1:
        clock.check_limits(file, time)
    columns = {"time_s": time}
    for name, track in tracks.items():
        columns |= track.columns(name)
    events = sorted((at, event) for event, times in presses.items() for at in times)
    columns = {name: np.ascontiguousarray(each, np.float64) for name, each in columns.items()}
    issues, is_broken_off = list(dict.fromkeys(issues + notes)), any(table.is_broken_off for table in tables)
    return Recording(columns, events, sorted(presses), sorted(shifts), issues, is_broken_off)


def _since(origin_s: float, time: np.ndarray) -> np.ndarray:
    # Unix time holds no more than microseconds in a float.
    return np.round(time - origin_s, 6 if origin_s > clock.UNIX_TIME_FROM_S else 9) if origin_s else time


def _absent_files(file: str, files: tuple[Path, ...], settings: RecordingSettings) -> list[DataIssue]:
    roles = [file_role(path, settings) for path in files]
    case_id, pattern = roles[0]
    return [
        DataIssue(
            "warning",
            file,
            f"There is no {track.file.replace('{case_id}', str(case_id))}, so {name} is missing.",
            "Add the file.",
        )
        for name, track in settings.tracks.items()
        if pattern and track.file and track.file not in {each for _, each in roles}
    ]


def _is_standard(table: Table, settings: RecordingSettings, pattern: str | None) -> bool:
    """Whether a file in a study with a mapping is in the standard layout instead, as imported cases are."""
    if not settings.tracks or "time_s" not in table:
        return False
    names = [
        column for track in settings.tracks.values() for column in track.position if isinstance(column, str)
    ]
    is_mapped = pattern is not None or any(name in table for name in names)
    return not is_mapped and any(
        re.fullmatch(f"({TRACK_PATTERN})_x_(mm|cm|m)", name) for name in table.columns
    )


def _parts(table: Table, settings: RecordingSettings, pattern: str | None) -> Iterator[_Part]:
    if _is_standard(table, settings, pattern):
        settings, pattern = RecordingSettings(), None
    headers = [header for header in table.headers if header]
    if (
        sum(bool(NUMBER.fullmatch(header)) for header in headers) > len(headers) / 2
        and table.layout.header_line
    ):
        remedy = "Add one, or set kinematics.header to false in study.yml and map the columns by position."
        raise BadFileError(table.name, "It has no row of column names.", remedy, table.layout.header_line)
    if not settings.time.rate_hz:
        table.raw(clock.time_column(table, settings.time))
    if settings.tracks and settings.length_unit:
        here = {name: track for name, track in settings.tracks.items() if track.file == pattern}
        if not here:
            cause = "Its name follows no file pattern of kinematics.tracks."
            raise BadFileError(table.name, cause, "Rename it, or correct the patterns in study.yml.")
        mappings = _present(table, mapped_tracks(table, here, settings.length_unit))
    else:
        mappings = standard_tracks(table, settings.length_unit)
    if settings.track_column is None:
        mappings.pop("", None)
        groups = [(table, mappings)]
    else:
        groups = _long_groups(table, settings.track_column, mappings)
    for event, pedal in settings.pedals.items():
        if pedal.column not in table and pattern is None:
            cause = f"It has no column {pedal.column}, so it does not log {event}."
            table.issues.append(
                DataIssue("warning", table.name, cause, "Check kinematics.pedals in study.yml.")
            )
    for rows, own in groups:
        if len(rows) >= 2 or len(groups) == 1:
            yield _part(rows, own, settings)


def _present(table: Table, mappings: Mappings) -> Mappings:
    """One case may lack an instrument that others use. If it lacks a hand or everything, reading says so."""
    absent = [
        name
        for name, (track, _) in mappings.items()
        if name not in HANDS and not any(column in table for column in track.position)
    ]
    if len(absent) == len(mappings):
        return mappings
    for name in absent:
        cause = f"It has none of the position columns of {name}."
        table.issues.append(
            DataIssue(
                "warning",
                table.name,
                cause,
                "Check kinematics.tracks in study.yml, unless the case did without it.",
            )
        )
    return {name: mapping for name, mapping in mappings.items() if name not in absent}


def _long_groups(table: Table, column: str | int, mappings: Mappings) -> list[tuple[Table, Mappings]]:
    """The rows of each track in a long layout."""
    written = table.text(column)
    labels = written.replace({cell: snake_case(cell) for cell in written.drop_nulls().unique()})
    found = labels.drop_nulls().unique(maintain_order=True).to_list()
    if "" in mappings:
        mappings = {label: mappings[""] for label in found if re.fullmatch(TRACK_PATTERN, label)}
    wanted = {name: snake_case(track.label or name) for name, (track, _) in mappings.items()}
    table.report(
        "warning",
        (~labels.is_in(list(wanted.values())) & labels.is_first_distinct()).arg_true(),
        lambda row: f"Rows of {quoted(written[row])} are not read, as no track has that label.",
        "To use them, give a track that label under kinematics.tracks in study.yml.",
    )
    return [
        (table.filter(labels.eq_missing(label)), {name: mappings[name]})
        for name, label in wanted.items()
        if label in found
    ]


def _part(table: Table, mappings: Mappings, settings: RecordingSettings) -> _Part:
    time = clock.read_times(table, settings.time)
    read = {name: read_track(table, name, *mapping) for name, mapping in mappings.items()}
    tracks = {name: track for name, track in read.items() if track}
    states = {
        event: pedal_state(table, pedal.column)
        for event, pedal in settings.pedals.items()
        if pedal.column in table
    }
    samples = [each for name, track in tracks.items() for each in track.columns(name).values()]
    rows = clock.usable_rows(table, time, [*samples, *states.values()])
    clock.check_limits(table.name, time[rows], table.lines[rows])
    presses = {
        event_name(event): press_times(table, time[rows], state[rows], settings.pedals[event])
        for event, state in states.items()
    }
    return _Part(
        Stream(table.name, time[rows], {name: track.take(rows) for name, track in tracks.items()}),
        table.lines[rows],
        {event: times for event, times in presses.items() if times is not None},
        clock.clock_origin(float(time[rows][0]), table, settings.time),
    )
