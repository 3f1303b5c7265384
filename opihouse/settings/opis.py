"""Settings of step boundaries and OPIs."""

from typing import Annotated

from pydantic import AfterValidator, Field

from opihouse.settings.section import Section


def _ratio_name(name: str) -> str:
    if not name.endswith("_ratio") or name == "dominant_path_ratio":
        raise ValueError("its name should end in _ratio and differ from dominant_path_ratio")
    return name


class Annotations(Section):
    """How uncertain step boundaries are, and when annotators disagree too much."""

    sigma_s: float = Field(
        2, ge=0, le=3600, description="The SD of a boundary without a stated or estimated one."
    )
    estimate_sigma: bool = Field(True, description="false uses sigma_s even where annotators overlap.")
    min_replicates: int = Field(
        10, ge=1, lt=2**31, description="With fewer repeated marks, steps are pooled."
    )
    min_sigma_s: float = Field(0.1, ge=0, description="No estimate of sigma is smaller.")
    match_slack_s: float = Field(4, ge=0, description="Marks are widened by this much when they are matched.")
    gross_s: float = Field(10, gt=0, description="A mark is flagged if it is further from the consensus.")
    gross_sigmas: float = Field(5, ge=0, description="It must also be this many sigmas away.")


class Movements(Section):
    """A track moves while its net displacement over half a second is at least this fast."""

    hand_speed_mm_s: float = Field(10, gt=0, description="For the hand controllers.")
    tool_speed_mm_s: float = Field(3, gt=0, description="For instruments, whose motion is scaled down.")
    camera_speed_mm_s: float = Field(3, gt=0, description="For the camera.")
    min_grip_range: float = Field(
        0.1, gt=0, description="A grip that varies less, in its own unit, is unused."
    )


class Ratio(Section):
    """An OPI of your own: one total over another."""

    numerator: str = Field(min_length=1, description="An OPI that adds up, such as energy_use_count.")
    denominator: str = Field(min_length=1, description="Another, such as tool_path_length_mm or duration_s.")
    scale: float = Field(1, description="Multiplies the ratio.")


class Opis(Section):
    """Objective performance indicators."""

    movements: Movements = Movements()
    ratios: dict[Annotated[str, AfterValidator(_ratio_name)], Ratio] = Field(
        default_factory=dict, description="OPIs of your own, by names that end in _ratio."
    )
