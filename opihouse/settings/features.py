"""Settings of the kinematic features and of the rule on gaps."""

from pydantic import Field

from opihouse.settings.section import Section


class Profile(Section):
    """Overrides a row of the `profiles` seed, or adds one."""

    rate_hz: float | None = Field(None, gt=0, le=1000)
    lowpass_hz: float | None = Field(None, gt=0)
    min_samples: int | None = Field(None, ge=5)
    peak_distance_samples: int | None = Field(None, ge=1)
    peak_height_sd: float | None = None
    peak_prominence_sd: float | None = Field(None, ge=0)
    dwell_speed_mm_s: float | None = Field(None, gt=0)
    synchrony_samples: int | None = Field(None, ge=3)


class Gaps(Section):
    """A dropout within either bridging limit is filled in. Across a longer one nothing is invented."""

    bridge_samples: int = Field(3, ge=0)
    bridge_s: float = Field(0.25, ge=0)
    min_observed_for_totals: float = Field(0.99, gt=0, le=1)
    min_observed_for_means: float = Field(0.5, gt=0, le=1)


class FeatureSettings(Section):
    profiles: dict[str, Profile] = Field(default_factory=dict)
    gaps: Gaps = Gaps()
