"""Settings that say how a study's own files are written."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from opihouse.settings.section import Section

TRACK_PATTERN = r"left|right|camera|tool_[a-z0-9_]+"


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("it should name an encoding, such as utf-8, cp1252 or cp932") from None


def _track_name(name: str) -> str:
    if not re.fullmatch(TRACK_PATTERN, name):
        raise ValueError("a track is called left, right, camera or tool_<name>, in lower case")
    return name


TrackName = Annotated[str, AfterValidator(_track_name)]
TableName = Literal["cases", "surgeons", "annotations", "events", "ratings", "outcomes"]
LengthUnit = Literal["m", "cm", "mm", "um"]
LogTimeUnit = Literal["s", "ms", "us", "ns", "min"]
# A column's name, or its position counted from 1.
Column = Annotated[int, Field(ge=1, strict=True)] | str


class TextFormat(Section):
    """What a file cannot always say about itself."""

    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        default=None, description="Such as cp1251, where the guess is wrong. Unicode files need none."
    )
    decimal: Literal["point", "comma"] | None = Field(default=None, description="Settles numbers like 1,234.")
    date_order: Literal["day_first", "month_first", "year_first"] | None = Field(
        default=None, description="Settles dates like 03/04/2024."
    )
    two_part_times: Literal["minutes_seconds", "hours_minutes"] | None = Field(
        default=None, description="Settles times like 12:30."
    )


class TableFormat(TextFormat):
    """How one table is written."""

    time_unit: Literal["s", "ms", "us", "ns", "minutes", "hours", "frames"] | None = Field(
        default=None, description="Of the times under a header that names no unit, such as Start."
    )
    frame_rate_hz: float | None = Field(
        default=None, gt=0, description="Of times that count frames, in a table without a column fps."
    )


class TableFileFormat(TableFormat):
    """How one file of a table is written."""

    columns: dict[str, str] = Field(default_factory=dict, description="Its headers, such as {score: Points}.")


class TableSettings(TableFormat):
    """How cases, surgeons, annotations, events, ratings and outcomes are written."""

    columns: dict[TableName, dict[str, str]] = Field(
        default_factory=dict, description="Your own headers, such as {cases: {case_id: Case number}}."
    )
    formats: dict[TableName, TableFormat] = Field(
        default_factory=dict,
        description="By table: the settings above, for a table that differs from the rest.",
    )
    files: dict[str, TableFileFormat] = Field(
        default_factory=dict, description="By file, such as ratings/ann.csv: its own format and columns."
    )
    drop_imported: list[Annotated[dict[str, str], Field(min_length=1)]] = Field(
        default_factory=list, description='Imported rows to leave out, such as [{case_id: "007", step: tie}].'
    )


class CaseOffsets(Section):
    """One case's offsets, in place of the study's."""

    annotations_s: float | None = Field(
        default=None, description="Added to this case's annotations and ratings."
    )
    events_s: float | None = Field(default=None, description="Added to this case's events.")


class ClockOffsets(Section):
    """What the robot's time_s showed when the video's or the event log's clock showed 0."""

    annotations_s: float = Field(default=0, description="Added to the times of annotations and ratings.")
    events_s: float = Field(default=0, description="Added to the times in the events table.")
    cases: dict[str, CaseOffsets] = Field(default_factory=dict, description="Offsets by case id.")


class TimeMapping(Section):
    """Where a log keeps its time."""

    column: Column = Field(default="time_s", description="Numbers, h:mm:ss or timestamps.")
    unit: LogTimeUnit | None = Field(
        default=None, description="Of a column of numbers whose name gives none. Unset: s."
    )
    rate_hz: float | None = Field(
        default=None, gt=0, description="The fixed rate of logs without times of their own."
    )
    format: str | None = Field(default=None, description='Of unusual timestamps, such as "%d%m%Y %H%M%S%.f".')
    zero: Literal["auto", "first_sample", "as_logged"] = Field(
        default="auto",
        description="auto counts Unix time and timestamps from the first sample and keeps the rest.",
    )


class TrackMapping(Section):
    """Where a log keeps one hand, instrument or camera. Columns go by name or by position from 1."""

    position: tuple[Column, Column, Column] = Field(description="The columns of x, y and z.")
    quaternion: tuple[Column, Column, Column, Column] | None = Field(
        default=None, description="The columns of w, x, y and z, in that order."
    )
    matrix: Annotated[tuple[Column, ...], Field(min_length=9, max_length=9)] | None = Field(
        default=None, description="The nine columns of a rotation matrix, row by row."
    )
    euler: tuple[Column, Column, Column] | None = Field(
        default=None, description="The columns of three angles."
    )
    euler_axes: Annotated[str, Field(pattern="^([xyz]{3}|[XYZ]{3})$")] | None = Field(
        default=None,
        description="Their axes: capitals such as ZYX turn with the body, small letters are fixed.",
    )
    euler_unit: Literal["deg", "rad"] | None = Field(default=None, description="The unit of those angles.")
    grip: Column | None = Field(default=None, description="The column of the gripper's opening.")
    file: str | None = Field(
        default=None, description='With a file per arm: its name, such as "{case_id}_left.txt".'
    )
    label: Annotated[str, Field(coerce_numbers_to_str=True)] | None = Field(
        default=None, description="In a long layout: what track_column calls this track. Unset: its own name."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(form is not None for form in (self.quaternion, self.matrix, self.euler)) > 1:
            raise ValueError("give only one of quaternion, matrix and euler")
        if self.euler and not (self.euler_axes and self.euler_unit):
            raise ValueError("euler needs euler_axes and euler_unit")
        if self.euler_axes and re.search(r"(.)\1", self.euler_axes):
            raise ValueError("euler_axes cannot name one axis twice in a row")
        if self.file is not None and (self.file.count("{case_id}") != 1 or re.search(r"[/\\]", self.file)):
            raise ValueError("file is a name without folders that holds {case_id} once")
        if len(set(self.position)) < 3:
            raise ValueError("position needs three different columns")
        return self


class Pedal(Section):
    """A column that holds a pedal's state. Each press becomes an event."""

    column: Column = Field(description="Numbers, or words such as true and false.")
    threshold: float = Field(default=0.5, description="The value between pressed and released.")
    pressed: Literal["high", "low"] = Field(
        default="high", description="The side of the threshold that is a press."
    )


class RecordingChecks(Section):
    """What counts as implausible in a recording."""

    max_speed_mm_s: float = Field(
        default=2000, gt=0, description="A lone step faster than this is a tracking jump."
    )
    frozen_s: float = Field(
        default=0.5, gt=0, description="A track that sticks this long and then leaps was frozen."
    )
    min_extent_mm: float = Field(
        default=1, ge=0, description="A recording within less is taken to be in metres."
    )


class LogMapping(TextFormat):
    """How a robot's logs are written."""

    header: bool = Field(default=True, description="false where the files have no row of column names.")
    length_unit: LengthUnit | None = Field(default=None, description="Of positions whose names give none.")
    time: TimeMapping = TimeMapping()
    tracks: dict[TrackName, TrackMapping] = Field(
        default_factory=dict, description="By track: left, right, camera or tool_<name>."
    )
    track_column: Column | None = Field(
        default=None, description="In a long layout: the column that names the track."
    )
    pedals: dict[str, Pedal] = Field(
        default_factory=dict, description="By event: camera_clutch, energy_use, hand_clutch or any other."
    )
    gaps_are_rest: bool = Field(
        default=False, description="true where the robot logs nothing while its arms are parked."
    )
    checks: RecordingChecks = RecordingChecks()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.tracks and self.length_unit is None:
            raise ValueError("tracks need a length_unit beside them (m, cm, mm or um)")
        if len({track.file is None for track in self.tracks.values()}) > 1:
            raise ValueError("either every track names its file or none does")
        return self


class FileMapping(LogMapping):
    """What differs for some logs. With tracks of its own it stands alone, and shares only the checks."""

    true_length_unit: LengthUnit | None = Field(
        default=None, description="Of all positions, whatever their names say."
    )
    true_time_unit: LogTimeUnit | None = Field(
        default=None, description="Of the times, whatever their name says."
    )
    true_rate_hz: float | None = Field(
        default=None, gt=0, description="Of the rows, whatever their times say."
    )

    @model_serializer(mode="wrap")
    def _stated(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """For dim_study: only what the entry says, since a stated default differs from an inherited one."""
        return {
            name: getattr(self, name).model_dump(exclude_unset=True) if name in ("time", "checks") else value
            for name, value in dump(self).items()
            if name in self.model_fields_set
        }


class RecordingSettings(LogMapping):
    """How the robot's logs in kinematics/ are written. The standard layout needs nothing here."""

    files: dict[str, FileMapping] = Field(
        default_factory=dict, description='Settings for some logs only, by a name such as c1.csv or "dvrk_*".'
    )

    @model_validator(mode="after")
    def _can_find_columns(self) -> Self:
        if not self.header and not self.tracks:
            raise ValueError("files without a header need tracks that give the columns' positions")
        return self
