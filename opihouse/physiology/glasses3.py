"""Reads a Tobii Pro Glasses 3 recording as the device writes it: gzipped files of one JSON object a line."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.physiology.companions import DESCRIPTION, EVENTS, GAZE
from opihouse.physiology.gaze_samples import LONGEST_INTERVAL_MS, GazeFile, check_span, in_order
from opihouse.readers.limits import MAX_RECORDING_S
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.gaze import UNKNOWN, Gaze

SCENE_PX = (1920, 1080)
MOST_LINES = 100 * MAX_RECORDING_S  # the device records at 50 or 100 Hz
LONGEST_LINE_BYTES = 2**16
MOST_UNPACKED_BYTES = 2**32
BATCH_LINES = 4096
COPY_AGAIN = "Copy the recording's folder from the SD card again."

VECTOR = pl.List(pl.Float64)
EYE = pl.Struct({"gazeorigin": VECTOR, "gazedirection": VECTOR, "pupildiameter": pl.Float64})
SAMPLE = pl.Struct({"gaze2d": VECTOR, "gaze3d": VECTOR, "eyeleft": EYE, "eyeright": EYE})
EVENT = pl.Struct({"direction": pl.String, "value": pl.Float64, "tag": pl.String})


def read_glasses3(path: Path, name: str, settings: GazeSettings) -> GazeFile:
    """`path` is the recording's folder, or its gazedata.gz by itself under any name."""
    issues: list[DataIssue] = []
    gaze, gaze_name = (path / GAZE, f"{name}/{GAZE}") if path.is_dir() else (path, name)
    batches = [
        batch.filter(type="gaze").select("line", "timestamp", *_signals()).to_numpy()
        for batch in _batches(gaze, gaze_name, SAMPLE, issues)
    ]
    if sum(map(len, batches)) < 2:
        raise BadFileError(gaze_name, "It has fewer than two gaze samples of Tobii Glasses 3.", COPY_AGAIN)
    samples = np.concatenate(batches)
    samples = samples[in_order(gaze_name, samples[:, 1], samples[:, 0])]
    lines, time_s, measured = samples[:, 0], samples[:, 1], samples[:, 2:]
    if len(time_s) < 2 or not 1e-3 < np.median(np.diff(time_s)) * 1000 / LONGEST_INTERVAL_MS < 1:
        raise BadFileError(gaze_name, "Its timestamps are not seconds, as the device's are.", COPY_AGAIN)
    check_span(gaze_name, time_s, lines)
    events = _events(path / EVENTS, f"{name}/{EVENTS}", issues) if (path / EVENTS).is_file() else []
    triggers_s = np.array([at_s for at_s, event in events if settings.trigger_events.search(event)])
    unknown = np.full(len(time_s), UNKNOWN, np.int8)
    started_at = _start_times(path / DESCRIPTION)
    return GazeFile(name, Gaze(time_s, measured, unknown, unknown), True, issues, triggers_s, started_at)


def _signals() -> list[pl.Expr]:
    """In the order and units of Pro Lab's columns. A lost eye is an empty object, or absent."""
    data = pl.col("data").struct
    eyes = [data["eyeleft"].struct, data["eyeright"].struct]
    vectors = [data["gaze3d"], *(eye[part] for part in ("gazedirection", "gazeorigin") for eye in eyes)]
    signals = [data["gaze2d"].list.get(at, null_on_oob=True) * px for at, px in enumerate(SCENE_PX)]
    signals += [vector.list.get(at, null_on_oob=True) for vector in vectors for at in range(3)]
    signals += [eye["pupildiameter"] for eye in eyes]
    return [signal.alias(str(at)) for at, signal in enumerate(signals)]


def _events(path: Path, name: str, issues: list[DataIssue]) -> list[tuple[float, str]]:
    """Damage here costs only the triggers."""
    try:
        batches = _batches(path, name, EVENT, issues)
        return [
            row for batch in batches for row in batch.select("timestamp", _event_name()).drop_nulls().rows()
        ]
    except BadFileError as error:
        issues.append(replace(error.issue, severity="warning"))
        return []


def _event_name() -> pl.Expr:
    """A rise at the sync port is named as in Pro Lab, and an event of the user's by its tag."""
    data = pl.col("data").struct
    rise = pl.when(data["value"] == 1).then(pl.format("SyncPort{}High", data["direction"].str.to_titlecase()))
    return pl.when(type="syncport").then(rise).otherwise(data["tag"])


def _lines(path: Path, name: str, issues: list[DataIssue]) -> Iterator[bytes]:
    count = size = 0
    try:
        with gzip.open(path) as file:
            while line := file.readline(LONGEST_LINE_BYTES):
                count, size = count + 1, size + len(line)
                if len(line) == LONGEST_LINE_BYTES or count > MOST_LINES or size > MOST_UNPACKED_BYTES:
                    cause = "It unpacks to more, or to longer lines, than Tobii Glasses 3 write in a day."
                    raise BadFileError(name, cause, "Check that it is the right file.", count)
                yield line
    except EOFError:
        cause = "It breaks off here, as it does when the battery runs out; what precedes was read."
        issues.append(
            DataIssue("warning", name, cause, "If it was cut short in copying, copy it again.", count + 1)
        )
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadFileError(name, f"It cannot be unpacked ({error}).", COPY_AGAIN) from error


def _batches(path: Path, name: str, data: pl.Struct, issues: list[DataIssue]) -> Iterator[pl.DataFrame]:
    # A first pass applies the limits while nothing is held.
    for _ in _lines(path, name, issues):
        pass
    schema: dict[str, Any] = {"type": pl.String, "timestamp": pl.Float64, "data": data}
    numbered = ((number, line) for number, line in enumerate(_lines(path, name, []), 1) if line.strip())
    while batch := dict(islice(numbered, BATCH_LINES)):
        rows = _parse(list(batch.values()), schema)
        if rows is None:
            number = next((number for number, line in batch.items() if _parse([line], schema) is None), None)
            remedy = f"{COPY_AGAIN} Unpack any other export, and export Glasses 2 from Pro Lab."
            raise BadFileError(name, "This line is not as Tobii Glasses 3 write them.", remedy, number)
        yield rows.with_columns(line=pl.Series(list(batch)))


def _parse(lines: list[bytes], schema: dict[str, Any]) -> pl.DataFrame | None:
    try:
        rows = pl.read_ndjson(b"".join(lines), schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return rows if len(rows) == len(lines) and not rows["timestamp"].has_nulls() else None


def _start_times(description: Path) -> list[tuple[str, float]]:
    """In UTC and local time, or neither: an EEG that keeps the missing one could be aligned hours out."""
    with suppress(OSError, ValueError, LookupError, TypeError), description.open("rb") as file:
        found = json.loads(file.read(2**20))
        created = datetime.fromisoformat(found["created"])
        return [
            (at.date().isoformat(), at.hour * 3600 + at.minute * 60 + at.second + at.microsecond / 1e6)
            for at in (created, created.astimezone(ZoneInfo(found["timezone"])))
        ]
    return []
