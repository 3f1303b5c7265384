"""What `study.yml` may say. Each module holds the settings of one part of the product."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from opihouse.settings.features import Gaps, Profile
from opihouse.settings.input_files import ClockOffsets, RecordingSettings, TableSettings
from opihouse.settings.opis import Annotations, Opis
from opihouse.settings.physiology import EegSettings, GazeSettings
from opihouse.settings.section import Section
from opihouse.settings.statistics import Name, OwnMetric, RatingScale, Statistics

# The profiles of the metrics that are not features.
FIXED_PROFILES = ("as_recorded", "ratings", "eeg", "gaze")


class Settings(Section):
    tables: TableSettings = TableSettings()
    clock_offsets: ClockOffsets = ClockOffsets()
    kinematics: RecordingSettings = RecordingSettings()
    profiles: dict[str, Profile] = Field(default_factory=dict, description="Profiles by name.")
    gaps: Gaps = Gaps()
    annotations: Annotations = Annotations()
    opis: Opis = Opis()
    statistics: Statistics = Statistics()
    rating_scales: dict[Name, RatingScale] = Field(default_factory=dict, description="Rating scales by name.")
    metrics: dict[Name, Annotated[OwnMetric, BeforeValidator(lambda stated: stated or {})]] = Field(
        default_factory=dict, description="Metrics of your own by name."
    )
    eeg: EegSettings = EegSettings()
    gaze: GazeSettings = GazeSettings()
    window_lengths_s: list[Annotated[float, Field(ge=2, le=60)]] = Field(
        default=[3.0, 5.0, 10.0],
        description="The lengths of the EEG and gaze windows that models can train on.",
    )
    synthetic: bool = Field(False, description="Marks a simulated study wherever it shows.")
    accept: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        default_factory=list,
        description="Cases that you found sound: lifts their holds on suspicion, and their need of a log.",
    )

    @model_validator(mode="after")
    def _profiles_differ(self) -> Self:
        if taken := set(FIXED_PROFILES).intersection(self.profiles):
            raise ValueError(f"{min(taken)} is a profile of built-in metrics, so give yours another name")
        return self
