"""Settings of the kinematic features and of the rule on gaps."""

from typing import Any

from pydantic import Field, model_serializer

from opihouse.settings.section import Section


class Profile(Section):
    """Changes a built-in profile, or adds one that starts from `paper`."""

    rate_hz: float | None = Field(None, gt=0, le=1000, description="The grid that features are computed on.")
    lowpass_hz: float | None = Field(None, gt=0, description="The filter's cut-off; null for no filter.")
    min_samples: int | None = Field(None, ge=5, lt=2**31, description="A shorter segment is left out.")
    peak_distance_samples: int | None = Field(None, ge=1, lt=2**31, description="Least spacing of peaks.")
    peak_height_sd: float | None = Field(None, description="Least height of a peak, in SDs above the mean.")
    peak_prominence_sd: float | None = Field(None, ge=0, description="Least prominence of a peak, in SDs.")
    dwell_speed_mm_s: float | None = Field(None, gt=0, description="A slower hand is dwelling.")
    synchrony_samples: int | None = Field(None, ge=3, lt=2**31, description="The window of motion synchrony.")

    @model_serializer
    def stated(self) -> dict[str, Any]:
        """Only what the study says, so that `lowpass_hz: null` differs from silence."""
        values = {name: value for name, value in self if name in self.model_fields_set}
        return {name: value for name, value in values.items() if value is not None or name == "lowpass_hz"}


class Gaps(Section):
    """A dropout within either bridging limit is filled in. Across a longer one nothing is invented."""

    bridge_samples: int = Field(3, ge=0, description="A dropout of up to this many samples is bridged.")
    bridge_s: float = Field(0.25, ge=0, description="So is one of up to this many seconds.")
    min_observed_for_totals: float = Field(
        0.99, gt=0, le=1, description="Totals and extents are NULL for a segment that was observed less."
    )
    min_observed_for_means: float = Field(
        0.5, gt=0, le=1, description="Averages and shares are NULL for a segment that was observed less."
    )
