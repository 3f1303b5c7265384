"""Reads Tobii Pro Lab exports, and the PhysioNet files of 20 columns without header or clock."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology.gaze_samples import (
    EXPORT_AGAIN,
    LONGEST_INTERVAL_MS,
    UNNAMED_FILTER,
    GazeFile,
    check_span,
    in_order,
)
from opihouse.readers.names import name_key, quoted
from opihouse.readers.tabular.any_format import Table, read_table
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.gaze import (
    COARSEST_TICK_S,
    FIXATION,
    MEASURED_SIGNALS,
    MOVEMENT,
    SACCADE,
    SIGNALS,
    UNKNOWN,
    Gaze,
    number_events,
    sample_interval_s,
)

TIMESTAMP = "Recording timestamp"
MOVEMENT_CODES = {"fixation": FIXATION, "1": FIXATION, "saccade": SACCADE, "2": SACCADE}
MOVEMENT_CODES |= dict.fromkeys(("unclassified", "eyesnotfound", "0", "3"), UNKNOWN)
TIME_UNITS = {"ms": 1e-3, "us": 1e-6, "μs": 1e-6}
FILTER = "Recording Fixation filter name"
MOTION_SENSOR = re.compile("gyro|accelerometer|magnetometer")


def read_gaze_table(path: Path, name: str, settings: GazeSettings) -> GazeFile:
    expected = [*(f"{TIMESTAMP} {unit}" for unit in ("", *TIME_UNITS)), "Sensor", *SIGNALS]
    table = read_table(path, name, settings, expected=expected, header=False, log=True, setting="gaze")
    return _read_pro_lab(table, settings) if any(table.headers) else _read_numbers(table, settings)


def _numbers(table: Table, column: int) -> np.ndarray:
    read = table.numbers(column, strict=False)
    if len(rows := table.unreadable(column, read)) > max(1, len(table) // 100):
        table.numbers(column)  # raises, naming the first of them
    table.report("warning", rows, table.holds(column, "a number"), "It counts as lost; correct it to use it.")
    return read.to_numpy()


def _movements(table: Table, column: int) -> np.ndarray:
    kinds = table.text(column).str.to_lowercase().str.replace_all(r"[.,]0*$|\s", "").fill_null("0")
    codes = kinds.replace_strict(MOVEMENT_CODES, default=None, return_dtype=pl.Int8)
    cause = table.holds(column, "an eye movement type")
    table.report("warning", codes.is_null().arg_true(), cause, "It counts as unclassified.")
    return codes.fill_null(UNKNOWN).to_numpy()


def _require_samples(table: Table) -> None:
    if len(table) < 2:
        raise BadFileError(table.name, "It has fewer than two gaze samples.", EXPORT_AGAIN)


def _read_numbers(table: Table, settings: GazeSettings) -> GazeFile:
    width = len(table.headers)
    while width > len(SIGNALS) and table.raw(width).null_count() == len(table):
        width -= 1
    if width != len(SIGNALS):
        cause = (
            f"It has no {TIMESTAMP!r} column, and {width} columns where a PhysioNet file has {len(SIGNALS)}."
        )
        raise BadFileError(table.name, cause, EXPORT_AGAIN)
    _require_samples(table)
    kinds = table.numbers(width)
    if len(odd := (~kinds.is_in([0.0, 1.0, 2.0, 3.0])).arg_true()):
        cause = table.holds(width, "an eye movement type from 0 to 3")(odd[0])
        raise table.refusal(cause, "Check the order of the columns.", odd[0])
    time_s, movement = np.arange(len(table)) / settings.rate_hz, _movements(table, width)
    measured = np.column_stack([_numbers(table, column) for column in range(1, width)])
    gaze = Gaze(time_s, measured, movement, number_events(time_s, movement, movement, settings.max_gap_s))
    return GazeFile(table.name, gaze, False, table.issues, exported_filter=_exported_filter(table, movement))


def _exported_filter(table: Table, movement: np.ndarray) -> str | None:
    """Pro Lab's filter `Raw` classifies nothing, though it may call each sample a fixation."""
    named = table.text(FILTER).drop_nulls().first() if FILTER in table else None
    name = " ".join(str(named or UNNAMED_FILTER).split())
    return None if name.lower() == "raw" or (movement == UNKNOWN).all() else name


def _column(table: Table, name: str, units: str = "") -> int | None:
    """A column's position, whether or not the export put its units in the header."""
    pattern = re.compile(f"{name_key(name)}((mcs|dacs|hucs)?({units}))?")
    return next(
        (at for at, header in enumerate(table.headers, 1) if pattern.fullmatch(name_key(header))), None
    )


def _signal_columns(table: Table) -> dict[str, int | None]:
    return {
        name: _column(table, name, "norm" if "direction" in name else "px" if index < 2 else "mm")
        for index, name in enumerate(MEASURED_SIGNALS)
    }


def _read_pro_lab(whole: Table, settings: GazeSettings) -> GazeFile:
    timestamps = _column(whole, TIMESTAMP, "|".join(TIME_UNITS))
    if timestamps is None:
        raise whole.refusal(f"It has no {TIMESTAMP!r} column.", EXPORT_AGAIN)
    for column in ("Recording name", "Participant name"):
        if column in whole and len(names := whole.text(column).drop_nulls().unique(maintain_order=True)) > 1:
            cause = f"It holds several recordings, such as {quoted(names[0])} and {quoted(names[1])}."
            raise BadFileError(whole.name, cause, "Export one file for each recording.")
    ticks = _numbers(whole, timestamps)
    rows = np.flatnonzero(np.isfinite(ticks) & _is_eye_tracker(whole))
    columns = _signal_columns(whole)
    if "Sensor" not in whole and (present := [at for at in columns.values() if at]):
        # Of rows with one timestamp, the one with values is the eye tracker's.
        has_values = np.any([whole.raw(at).is_not_null().to_numpy() for at in present], axis=0)[rows]
        rows = rows[has_values | ~np.isin(ticks[rows], ticks[rows[has_values]])]
    rows = rows[in_order(whole.name, ticks[rows], whole.lines[rows])]
    table = whole.filter(np.isin(np.arange(len(whole)), rows))
    _require_samples(table)
    tick_s = _tick_s(table, timestamps, ticks[rows])
    time_s = ticks[rows] * tick_s
    check_span(table.name, time_s, table.lines)

    measured, missing = np.full((len(table), len(MEASURED_SIGNALS)), np.nan), []
    for index, (name, position) in enumerate(columns.items()):
        if position:
            measured[:, index] = _numbers(table, position)
        else:
            missing.append(re.sub(r"( left| right)?( [XYZ])?$", "", name, count=1))
    movement = event_index = np.full(len(table), UNKNOWN, np.int8)
    if position := _column(table, MOVEMENT):
        movement = _movements(table, position)
    if position := _column(table, f"{MOVEMENT} index"):
        event_index = np.nan_to_num(_numbers(table, position))
    if missing:
        cause = (
            f"It lacks columns of {', '.join(dict.fromkeys(missing))}, so the "
            "measures that need them are NULL."
        )
        table.issues.append(
            DataIssue("warning", table.name, cause, "Export it with those columns to get them.")
        )
    gaze = Gaze(time_s, measured, movement, event_index)
    triggers_s = ticks[_is_trigger(whole, settings) & np.isfinite(ticks)] * tick_s
    if "Sensor" not in whole:
        gaze = _without_other_sensors(table.name, gaze)
    gaze = replace(gaze, event=number_events(gaze.time_s, gaze.movement, gaze.event, settings.max_gap_s))
    exported_filter = _exported_filter(table, gaze.movement)
    return GazeFile(table.name, gaze, True, table.issues, triggers_s, _start_times(table), exported_filter)


def _is_eye_tracker(table: Table) -> np.ndarray:
    """Rows of events and of the glasses' motion sensors repeat the movement type, but are not gaze."""
    if "Sensor" in table:
        is_tracker = table.text("Sensor").str.to_lowercase().eq_missing("eye tracker")
        if len(table) and not is_tracker.any():
            raise table.refusal("No row has Eye Tracker in its column Sensor.", EXPORT_AGAIN)
        return is_tracker.to_numpy()
    keys = dict(enumerate(map(name_key, table.headers), 1))
    is_gaze = np.ones(len(table), bool)
    for at in (at for at, key in keys.items() if key == "event" or MOTION_SENSOR.match(key)):
        is_gaze &= (
            (table.text(at) if keys[at] == "event" else table.numbers(at, strict=False)).is_null().to_numpy()
        )
    return is_gaze


def _without_other_sensors(name: str, gaze: Gaze) -> Gaze:
    """Where no column marks the motion sensors' rows, they are empty ones that fall between the samples."""

    def is_too_soon(time_s: np.ndarray, interval_s: float) -> np.ndarray:
        return np.asarray(np.diff(time_s) < 0.75 * interval_s - COARSEST_TICK_S)

    has_values = np.isfinite(gaze.measured).any(axis=1)
    time_s = gaze.time_s[has_values] if has_values.sum() > 1 else gaze.time_s
    interval_s = sample_interval_s(time_s)
    if is_too_soon(time_s, interval_s).mean() > 0.05:
        cause = "Its rows are unevenly timed, as when those of motion sensors lie among the eye tracker's."
        raise BadFileError(name, cause, "Export it with the column Sensor.")
    if has_values.sum() < 2 or is_too_soon(gaze.time_s, interval_s).sum() <= 0.05 * len(time_s):
        return gaze
    # A lost sample looks the same and becomes a gap, but a loss at either end must still show.
    ends = [0, -1]
    has_values[ends] |= np.abs(gaze.time_s[ends] - time_s[ends]) > 1.5 * interval_s
    return gaze.take(has_values)


def _tick_s(table: Table, column: int, ticks: np.ndarray) -> float:
    interval = np.median(np.diff(ticks))
    shown = TIME_UNITS["ms" if interval < LONGEST_INTERVAL_MS else "us"]
    stated = TIME_UNITS.get(name_key(table.headers[column - 1])[-2:], shown)
    if stated != shown or not 1e-3 < interval / LONGEST_INTERVAL_MS < 1e3:
        cause = (
            f"Its samples are {interval:g} apart in {quoted(table.headers[column - 1])}, as no tracker's are."
        )
        raise BadFileError(table.name, cause, "Export its timestamps in milliseconds or microseconds.")
    return shown


def _is_trigger(table: Table, settings: GazeSettings) -> np.ndarray:
    if "Event" not in table:
        return np.zeros(len(table), bool)
    events = table.text("Event").fill_null("")
    found = events.is_in(
        [event for event in events.unique() if event and settings.trigger_events.search(event)]
    )
    if "Event value" in table:
        found &= table.text("Event value").ne_missing("0")  # the end of a pulse
    return found.to_numpy()


def _start_times(table: Table) -> list[tuple[str, float]]:
    starts = []
    for zone in (" UTC", ""):
        columns = f"Recording date{zone}", f"Recording start time{zone}"
        if all(column in table for column in columns):
            date, time = (table.text(column)[0] or "" for column in columns)
            if match := re.fullmatch(r"(\d+):(\d+):(\d+)[.,]?(\d*)", time):
                starts.append(
                    (date, int(match[1]) * 3600 + int(match[2]) * 60 + float(f"{match[3]}.{match[4]}"))
                )
    return starts
