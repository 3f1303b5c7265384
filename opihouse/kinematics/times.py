"""A log's times in seconds. What the file says of them wins, and the study's settings fill in the rest."""

import re

import numpy as np
import polars as pl

from opihouse.errors import BadFileError
from opihouse.kinematics.file_mappings import for_file
from opihouse.kinematics.row_order import UNITS_PER_S, is_coarse, keeps_rate
from opihouse.readers import limits
from opihouse.readers.names import quoted
from opihouse.readers.tabular import values
from opihouse.readers.tabular.table import Table
from opihouse.readers.tabular.time_units import header_unit
from opihouse.settings.input_files import FileMapping, TimeMapping
from opihouse_udfs.gaps import usual_interval_s

DAY_S = 86_400
UNIX_TIME_FROM_S = 1e8  # 1973
STANDARD_COLUMNS = ("time_s", "time_ms", "time_us", "time_ns")
TIME_LIKE_NAME = r"(t|time|time_?stamp|stamp)(_[a-z]+)?"
OTHER_RATE_SHARE = 0.05
YEAR_FIRST = r"^\d{4}[-/]\d\d[-/]"
TIMESTAMP = (
    r"^(\d{4})[-/](\d\d)[-/](\d\d)[T ._-](\d\d?)[:-](\d\d)[:-](\d\d)(?:[.,:](\d+))? ?(Z|[-+]\d\d:?\d\d)?$"
)


def time_column(table: Table, mapping: TimeMapping) -> str | int | None:
    """The mapped column, or else one with a standard name."""
    return next((column for column in (mapping.column, *STANDARD_COLUMNS) if column in table), None)


def require_times(table: Table, mapping: FileMapping) -> None:
    if time_column(table, mapping.time) is None and not (mapping.true_rate_hz or mapping.time.rate_hz):
        remedy = (
            f"Name its time column: {for_file(table.name, 'time: {column: NAME}')}. "
            "If it has none, put `rate_hz: RATE` in place of the column."
        )
        names = ", ".join(map(quoted, table.headers[:12]))
        cause = f"It has no column {mapping.time.column}. Its columns are {names}."
        raise table.refusal(cause, remedy)


def read_times(table: Table, mapping: FileMapping) -> np.ndarray:
    """Seconds as logged, NaN where a row has none. Timestamps count from 1970."""
    column, rate_hz = time_column(table, mapping.time), mapping.true_rate_hz or mapping.time.rate_hz
    if not rate_hz:
        assert column is not None
        return _logged_times(table, column, mapping)
    by_row = np.arange(len(table)) / rate_hz
    if column is None and not mapping.true_rate_hz:
        _note_unmapped_times(table, rate_hz)
    if column is None or table.raw(column).drop_nulls().n_unique() < 2:
        return by_row
    unit = _named_unit(table, column)
    counts = table.numbers(column, strict=False)
    step = (counts.diff().median() if (counts % 1 == 0).all() else None) or 0
    assert isinstance(step, int | float)
    is_timed = not mapping.true_rate_hz and (mapping.true_time_unit or unit or mapping.time.unit)
    if step > 0 and ((unit == "frames" and not mapping.true_time_unit) or (step == 1 and not is_timed)):
        # A counter shows which rows were lost.
        return (_unwrapped(counts) - counts.drop_nulls()[0]) / step / rate_hz
    if mapping.true_rate_hz:
        return by_row
    time = _logged_times(table, column, mapping)
    if is_coarse(time):
        return by_row if keeps_rate(time, rate_hz) else time
    interval_s = usual_interval_s(time[~np.isnan(time)])
    if not mapping.true_time_unit and abs(interval_s * rate_hz - 1) > OTHER_RATE_SHARE:
        cause = (
            f"It keeps its own times, and not the {rate_hz:g} Hz that time.rate_hz gives logs without any."
        )
        remedy = f"If its times are wrong, {for_file(table.name, f'true_rate_hz: {rate_hz:g}')}."
        table.note("warning" if step == 1 else "info", cause, remedy)
    return time


def _unwrapped(counts: pl.Series) -> np.ndarray:
    """A counter of 8 or 16 bits starts again from 0. Any other that goes back is of another recording."""
    frames = counts.to_numpy().copy()
    if (period := np.nanmax(frames) + 1) in (2**8, 2**16):
        logged = ~np.isnan(frames)
        frames[logged] += period * np.cumsum(np.diff(frames[logged], prepend=0) < -period / 2)
    return frames


def _note_unmapped_times(table: Table, rate_hz: float) -> None:
    """A rate that is meant for another log must not pass in silence over times that contradict it."""
    for at, name in enumerate(table.columns, 1):
        if not re.fullmatch(TIME_LIKE_NAME, name):
            continue
        counts = table.numbers(at, strict=False).to_numpy()
        step = (counts[-1] - counts[0]) / (len(counts) - 1) if len(counts) > 1 else np.nan
        if not any(abs(step / per_s * rate_hz - 1) <= OTHER_RATE_SHARE for per_s in UNITS_PER_S.values()):
            cause = f"It is read at the {rate_hz:g} Hz of time.rate_hz, although it has a column {name}."
            remedy = (
                f"To use those times, {for_file(table.name, f'time: {{column: {name}}}')}. "
                f"If the rate is right, put `true_rate_hz: {rate_hz:g}` there instead."
            )
            table.note("warning", cause, remedy)


def _named_unit(table: Table, column: str | int) -> str | None:
    header = table.headers[(table.position(column) or 0) - 1]
    unit = "s" if header in table.layout.durations else header_unit(header)
    return "min" if unit == "minutes" else unit


def _logged_times(table: Table, column: str | int, mapping: FileMapping) -> np.ndarray:
    cells, written_as = table.raw(column), mapping.time.format
    is_numeric = cells.dtype.is_numeric()
    head = cells.drop_nulls().head(10).cast(pl.String)
    if written_as and _named_unit(table, column) and head.cast(pl.Float64, strict=False).count():
        written_as = None
    if written_as or cells.dtype == pl.Datetime or (not is_numeric and head.str.contains(YEAR_FIRST).any()):
        read = _timestamps(table, column, written_as)
        if written_as and not read.count():
            read = _timestamps(table, column, None)
    elif not is_numeric and head.str.contains(values.CLOCK).any():
        read = table.seconds(column, strict=False)
        # A time of day starts again at midnight.
        read = read + (read.forward_fill().diff() < 60 - DAY_S).fill_null(False).cum_sum() * DAY_S
    else:
        read = table.numbers(column, strict=False)
        unit = mapping.true_time_unit or _unit(table, column, read, mapping.time.unit)
        read = read if unit == "s" else _divided(read, UNITS_PER_S[unit])
    if read.has_nulls() and len(rows := (read.is_null() & cells.is_not_null()).arg_true()) > read.count():
        setting = 'time: {format: "FORMAT"}'
        remedy = f"Check that it is the time column. For unusual timestamps, {for_file(table.name, setting)}."
        raise table.refusal(table.holds(column, "a time")(rows[0]), remedy, rows[0])
    return read.to_numpy()


def _unit(table: Table, column: str | int, counts: pl.Series, stated: str | None) -> str:
    """The unit in the column's name, unless only the study's gives a clock that a recording can have."""
    named, label = _named_unit(table, column), table.label(column)
    if named and named not in UNITS_PER_S:
        remedy = (
            f"Give its rows a second: {for_file(table.name, 'true_rate_hz: RATE')}. "
            "If the name is wrong, give true_time_unit there instead."
        )
        cause = f"The name of {label} says that it counts {named}."
        raise table.refusal(cause, remedy)
    if not named or not stated or named == stated:
        return named or stated or "s"
    ticks = np.unique(counts.drop_nulls().to_numpy())
    if len(ticks) < 2 or not _is_possible(ticks / UNITS_PER_S[stated]):
        return named
    unit, other = (named, stated) if _is_possible(ticks / UNITS_PER_S[named]) else (stated, named)
    cause = f"The name of {label} says {named} and time.unit says {stated}. It is read in {unit}."
    remedy = f"To confirm that, {for_file(table.name, f'true_time_unit: {unit}')}, or give {other} there."
    table.note("warning", cause, remedy)
    return unit


def _is_possible(time: np.ndarray) -> bool:
    interval_s = usual_interval_s(time)
    return limits.is_accepted_interval(interval_s) and interval_s * len(time) <= limits.MAX_RECORDING_S


def _divided(counts: pl.Series, per_s: float) -> pl.Series:
    # NumPy's quotient is exactly rounded, so 60 ms is the same float as a typed 0.06.
    return pl.Series(counts.to_numpy() / per_s, nan_to_null=True)


def _timestamps(table: Table, column: str | int, written_as: str | None) -> pl.Series:
    cells = table.raw(column)
    if cells.dtype != pl.Datetime:
        cells = table.written(column)
        if not written_as:
            cells = cells.str.replace(TIMESTAMP, "$1-$2-$3 $4:$5:$6.${7}0$8")
            has_zone = cells.head(10).str.contains(r"\.\d+(Z|[-+][\d:]+)$").any()
            written_as = "%Y-%m-%d %H:%M:%S%.f" + "%#z" * has_zone
        try:
            # Python's .%f is a fraction of a second, which Polars writes %.f.
            cells = cells.str.to_datetime(written_as.replace(".%f", "%.f"), time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            cause = f"kinematics.time.format cannot read these times ({str(error).splitlines()[0]})."
            raise BadFileError(table.name, cause, "Correct it in study.yml.") from error
    return _divided(cells.dt.epoch("us"), 1e6)


def clock_origin(first_s: float, table: Table, mapping: TimeMapping) -> float:
    """What to subtract from the logged times. A column called time_s is the case's clock already."""
    if mapping.zero == "auto" and first_s > UNIX_TIME_FROM_S:
        column = time_column(table, mapping)
        is_case_clock = (
            column and table.label(column) == "time_s" and table.numbers(column, strict=False).count()
        )
        return 0 if is_case_clock else first_s
    return first_s if mapping.zero == "first_sample" else 0
