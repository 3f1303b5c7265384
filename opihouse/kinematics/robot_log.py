"""Read one case's recording, in any robot's layout, into checked columns with standard names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.kinematics import row_order, times
from opihouse.kinematics.bursts import evened_times
from opihouse.kinematics.file_mappings import arm_of, for_file
from opihouse.kinematics.pedals import press_times, standard_pedals
from opihouse.kinematics.rests import with_rests
from opihouse.kinematics.streams import TimedTracks, on_one_clock
from opihouse.kinematics.track_columns import named_columns, read_track, standard_tracks, state_values
from opihouse.kinematics.tracking import trusted_tracks
from opihouse.kinematics.units import TooFastError, TooSmallError
from opihouse.readers.names import event_name, quoted, snake_case
from opihouse.readers.tabular.any_format import Table, read_table
from opihouse.readers.tabular.cells import NUMBER
from opihouse.settings.input_files import TRACK_PATTERN, FileMapping, TimeMapping, TrackMapping
from opihouse.study import Study
from opihouse_udfs.traces import HANDS

# In the standard long layout: the column that names each row's track, and its word for the pedals' own rows.
TRACK_COLUMN, PEDAL_ROWS = "track", "pedals"

Mappings = dict[str, TrackMapping]


@dataclass(frozen=True)
class RobotLog:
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

    stream: TimedTracks
    lines: np.ndarray
    presses: dict[str, list[float]]
    origin_s: float
    settings: FileMapping


def read_robot_log(study: Study, mappings: dict[Path, FileMapping]) -> RobotLog:
    """Clean values come back exactly as logged. An unusable recording raises `BadFileError`."""
    try:
        return _read(study, mappings)
    except (TooFastError, TooSmallError) as error:
        # Where the unit in the names is impossible, the study's stands in.
        path = next(path for path in mappings if study.relative(path) == error.issue.file)
        unit = mappings[path].length_unit
        if not unit or mappings[path].true_length_unit or isinstance(error, TooSmallError) != (unit == "m"):
            raise
        refusal = error.issue
    stated = {
        path: each.model_copy(update={"true_length_unit": each.true_length_unit or each.length_unit})
        for path, each in mappings.items()
    }
    recording = _read(study, stated)
    cause = f"{refusal.cause} It is read in the length_unit {unit}, and not as its names say."
    remedy = f"To confirm that, {for_file(refusal.file, f'true_length_unit: {unit}')}."
    return replace(recording, issues=[*recording.issues, DataIssue("warning", refusal.file, cause, remedy)])


def _read(study: Study, files: dict[Path, FileMapping]) -> RobotLog:
    tables: list[Table] = []
    parts: list[_Part] = []
    # A wild value may overflow when it is squared, which only makes it a larger jump.
    with np.errstate(over="ignore", invalid="ignore"):
        for path, settings in files.items():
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
            arm = arm_of(path, settings)
            parts += _parts(table, settings, arm[1] if arm else None)
        file = tables[0].name
        issues = [issue for table in tables for issue in table.issues] + _absent_files(file, files)
        origin_s = min((part.origin_s for part in parts), default=0)
        streams: list[TimedTracks] = []
        presses: dict[str, list[float]] = {}
        shifts: list[tuple[float, str]] = []
        for part in parts:
            time = _since(origin_s, part.stream.time)
            tracks, faults, own_shifts = trusted_tracks(
                part.stream.file, part.lines, time, part.stream.tracks, part.settings.checks
            )
            issues += faults
            shifts += own_shifts
            if tracks:
                stream = TimedTracks(part.stream.file, time, tracks)
                streams.append(with_rests(stream) if part.settings.gaps_are_rest else stream)
            for event, times_s in part.presses.items():
                # Where every arm's rows repeat a pedal, one copy is enough.
                presses.setdefault(event, _since(origin_s, np.array(times_s)).tolist())
    if not any(name != "camera" for stream in streams for name in stream.tracks):
        remedy = (
            "It needs columns such as left_x_mm, left_y_mm and left_z_mm, or a mapping in study.yml: "
            "kinematics.tracks for all logs, or an entry with tracks under kinematics.files for some."
        )
        raise tables[0].refusal("It has no positions of a hand or an instrument.", remedy)
    time, tracks, notes = on_one_clock(streams)
    if len(streams) > 1:
        row_order.check_limits(file, time)
    columns = {"time_s": time}
    for name, track in tracks.items():
        columns |= track.columns(name)
    events = sorted((at, event) for event, times_s in presses.items() for at in times_s)
    columns = {name: np.ascontiguousarray(each, np.float64) for name, each in columns.items()}
    issues, is_broken_off = list(dict.fromkeys(issues + notes)), any(table.is_broken_off for table in tables)
    return RobotLog(columns, events, sorted(presses), sorted(shifts), issues, is_broken_off)


def _since(origin_s: float, time: np.ndarray) -> np.ndarray:
    # Unix time holds no more than microseconds in a float.
    return np.round(time - origin_s, 6 if origin_s > times.UNIX_TIME_FROM_S else 9) if origin_s else time


def _absent_files(file: str, files: dict[Path, FileMapping]) -> list[DataIssue]:
    arms = [arm for path, settings in files.items() if (arm := arm_of(path, settings))]
    return [
        DataIssue(
            "warning",
            file,
            f"There is no {track.file.replace('{case_id}', arms[0][0])}, so {name} is missing.",
            "Add the file.",
        )
        for name, track in next(iter(files.values())).tracks.items()
        if arms and track.file and track.file not in {pattern for _, pattern in arms}
    ]


def _is_standard(table: Table, settings: FileMapping, pattern: str | None) -> bool:
    """Whether a file in a study with a mapping is in the standard layout instead, as imported cases are."""
    if not (settings.tracks or settings.track_column) or not any(
        column in table for column in times.STANDARD_COLUMNS
    ):
        return False
    names = [
        column for track in settings.tracks.values() for column in track.position if isinstance(column, str)
    ]
    names += [settings.track_column] if isinstance(settings.track_column, str) else []
    is_mapped = pattern is not None or any(name in table for name in names)
    return not is_mapped and any(
        re.fullmatch(f"({TRACK_PATTERN})_x_(mm|cm|m|um)", name) for name in table.columns
    )


def _is_standard_long(table: Table, settings: FileMapping) -> bool:
    """Whether each row names its track in the standard way, and no mapping describes the file instead."""
    if not all(column in table for column in ("time_s", TRACK_COLUMN, "x_mm")):
        return False
    is_mapped = isinstance(settings.track_column, str) and settings.track_column in table
    return not is_mapped and table.text(TRACK_COLUMN).str.contains(f"^({TRACK_PATTERN}|{PEDAL_ROWS})$").all()


def _for_standard_layout(table: Table, settings: FileMapping) -> FileMapping:
    """Without what describes another layout. Checks, and what is said to be true of this file, remain."""
    changes: dict[str, object] = {"track_column": None}
    if settings.tracks:
        pedals = {
            event: pedal
            for event, pedal in settings.pedals.items()
            if isinstance(pedal.column, str) and pedal.column in table
        }
        changes |= {"tracks": {}, "length_unit": None, "time": TimeMapping(), "pedals": pedals}
    return settings.model_copy(update=changes)


def _parts(table: Table, settings: FileMapping, pattern: str | None) -> Iterator[_Part]:
    if pattern is None and _is_standard_long(table, settings):
        settings = _for_standard_layout(table, settings).model_copy(update={"track_column": TRACK_COLUMN})
    elif _is_standard(table, settings, pattern):
        settings = _for_standard_layout(table, settings)
    headers = [header for header in table.headers if header]
    if (
        sum(bool(NUMBER.fullmatch(header)) for header in headers) > len(headers) / 2
        and table.layout.header_line
    ):
        remedy = (
            "Add one, or give it a mapping in study.yml with `header: false` and the columns' positions: "
            "under kinematics for all logs, or under kinematics.files for some."
        )
        raise table.refusal("It has no row of column names.", remedy)
    times.require_times(table, settings)
    if settings.tracks:
        here = {name: track for name, track in settings.tracks.items() if track.file == pattern}
        if not here:
            cause = "Its name follows no file pattern of kinematics.tracks."
            raise BadFileError(table.name, cause, "Rename it, or correct the patterns in study.yml.")
        mappings = _present(table, here)
    else:
        mappings = standard_tracks(table)
    if settings.track_column is None:
        if set(mappings) == {""}:
            cause = "Its columns x, y and z name no hand or instrument."
            remedy = (
                "Call them left_x_mm or tool_a_x_mm and so on. If a column names each row's track, "
                f"{for_file(table.name, 'track_column: NAME')}."
            )
            raise table.refusal(cause, remedy)
        mappings.pop("", None)
        groups = [(table, mappings)]
    else:
        groups = _long_groups(table, settings.track_column, mappings)
    settings = settings.model_copy(
        update={"pedals": settings.pedals | standard_pedals(table, settings.pedals)}
    )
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
        for name, track in mappings.items()
        if name not in HANDS and not any(column in table for column in track.position)
    ]
    if len(absent) == len(mappings):
        return mappings
    for name in absent:
        cause = f"It has none of the position columns of {name}."
        remedy = "Check kinematics.tracks in study.yml, unless the case did without it."
        table.issues.append(DataIssue("warning", table.name, cause, remedy))
    return {name: mapping for name, mapping in mappings.items() if name not in absent}


def _long_groups(table: Table, column: str | int, mappings: Mappings) -> list[tuple[Table, Mappings]]:
    """The rows of each track in a long layout."""
    written = table.text(column)
    labels = written.replace({cell: snake_case(cell) for cell in written.drop_nulls().unique()})
    found = labels.drop_nulls().unique(maintain_order=True).to_list()
    if "" in mappings:
        mappings = {label: mappings[""] for label in found if re.fullmatch(TRACK_PATTERN, label)}
    wanted = {name: snake_case(track.label or name) for name, track in mappings.items()}
    wanted[PEDAL_ROWS] = PEDAL_ROWS
    table.report(
        "warning",
        (~labels.is_in(list(wanted.values())) & labels.is_first_distinct()).arg_true(),
        lambda row: f"Rows of {quoted(written[row])} are not read, as no track has that label.",
        "To use them, give a track that label under kinematics.tracks in study.yml.",
    )
    return [
        (table.filter(labels.eq_missing(label)), {name: mappings[name]} if name in mappings else {})
        for name, label in wanted.items()
        if label in found
    ]


def _part(table: Table, mappings: Mappings, settings: FileMapping) -> _Part:
    time = times.read_times(table, settings)
    read = {name: read_track(table, name, mapping, settings) for name, mapping in mappings.items()}
    tracks = {name: track for name, track in read.items() if track}
    states = {
        event: state_values(table, pedal.column)
        for event, pedal in settings.pedals.items()
        if pedal.column in table
    }
    time = evened_times(table, time, [track.position_mm for track in tracks.values()])
    samples = [each for name, track in tracks.items() for each in track.columns(name).values()]
    rows = row_order.usable_rows(table, time, [*samples, *states.values()])
    row_order.check_limits(table.name, time[rows], table.lines[rows])
    presses = {
        event_name(event): press_times(table, time[rows], state[rows], settings.pedals[event])
        for event, state in states.items()
    }
    return _Part(
        TimedTracks(table.name, time[rows], {name: track.take(rows) for name, track in tracks.items()}),
        table.lines[rows],
        {event: times_s for event, times_s in presses.items() if times_s is not None},
        times.clock_origin(float(time[rows][0]), table, settings.time),
        settings,
    )
