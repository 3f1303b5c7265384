"""How EEG and gaze are cleaned, put on the case's clock and cut into windows."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, PositiveFloat

from opihouse.settings.input_files import TextFormat
from opihouse.settings.section import Section

# Wide enough for Unix time. Beyond it, a float could no longer tell one sample from the next.
Offset = Annotated[float, Field(ge=-1e10, le=1e10)]


def _rising(band: tuple[float, float]) -> tuple[float, float]:
    if band[0] >= band[1]:
        raise ValueError("the lower edge must come first")
    return band


def _odd(samples: int) -> int:
    if samples % 2 == 0:
        raise ValueError("it must be odd, so that smoothing does not shift the signal in time")
    return samples


class EegSettings(Section):
    """How the recordings in eeg/ are cleaned. false turns a step off."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    scale: Literal["auto"] | PositiveFloat = Field(
        default="auto",
        description="Multiplies the values. auto corrects a unit that is wrong by a power of 1000.",
    )
    keep_after_pause: bool = Field(
        default=False, description="Close up every pause in recording, as if no time had passed."
    )
    channel_names: dict[str, str] = Field(default_factory=dict, description="Such as {E36: C3}.")
    exclude_channels: Literal["paper"] | list[str] = Field(
        default="paper",
        description="A list. paper means the paper's eight on the paper's cap, and none on another.",
    )
    find_bad_channels: bool = Field(default=True, description="Interpolate flat, railed and noisy channels.")
    mains_hz: Literal["auto", 50, 60, False] = Field(default="auto", description="The notch: auto, 50 or 60.")
    band_hz: Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_rising)] | Literal[False] = Field(
        default=(0.2, 250.0), description="The band-pass, capped by the sampling rate."
    )
    average_reference: bool = Field(default=True, description="Subtract the mean of all channels.")
    remove_ocular: bool = Field(
        default=True, description="Subtract the components of blinks and eye movements."
    )
    remove_muscle: bool = Field(default=True, description="Subtract the components of scalp muscles.")
    laplacian: bool = Field(default=True, description="Give the network the surface Laplacian.")
    model_rate_hz: int = Field(
        default=512, ge=32, description="Faster recordings are resampled to this rate."
    )
    offsets_s: dict[str, Offset] = Field(
        default_factory=dict, description="By case id: the case's time at the file's first sample. Unset: 0."
    )


class GazeSettings(TextFormat):
    """How the recordings in gaze/ are smoothed and aligned."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    smoothing_samples: Annotated[int, AfterValidator(_odd)] = Field(
        default=3, ge=1, le=51, description="The length of the moving average; 1 turns it off."
    )
    rate_hz: float = Field(default=50, ge=3, le=3000, description="Of files without timestamps.")
    max_gap_s: float = Field(default=0.075, ge=0, description="Nothing is interpolated across a longer loss.")
    fixations: Literal["auto", "exported", "ivt"] = Field(
        default="auto",
        description="The exports' own, or found by I-VT. auto takes whichever more cases can share.",
    )
    saccade_deg_s: float = Field(default=30, gt=0, description="I-VT's threshold of speed.")
    entropy_bin_px: float = Field(
        default=60, gt=0, description="The side of the squares that gaze entropy counts."
    )
    align_by: list[Literal["triggers", "timestamps"]] = Field(
        default=["triggers", "timestamps"],
        description="How to align with the EEG, in order, where no offset is stated.",
    )
    trigger_events: re.Pattern[str] = Field(
        default=re.compile(r"(?i)(sync|ttl|trigger)(?!.*(low|off))"),
        description="A regular expression for the events that the EEG received too.",
    )
    offset_s: Offset | None = Field(
        default=None, description="The case's time when the tracker's clock showed 0."
    )
    offsets_s: dict[str, Offset] = Field(default_factory=dict, description="The same, by case id.")
