"""Settings of the cohort statistics, the benchmarks, the learning curves, rating scales and own metrics."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from opihouse.readers.names import snake_case, spelling_key
from opihouse.settings.section import Section

# Names are respelt as the tables' are, so that they match however either was typed.
Name = Annotated[str, AfterValidator(snake_case), StringConstraints(min_length=1)]
Direction = Literal["lower", "higher"]
Level = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(spelling_key)]


class Target(Section):
    """A programme's own proficiency target, in place of the one from the reference group."""

    procedure: str | None = Field(default=None, description="Unset: every procedure.")
    step: str = Field(description="A step's name, active, whole_recording or whole_case.")
    profile: str = Field(description="The metric's profile in fct_case_metrics.")
    metric: str = Field(description="A name in dim_metrics.")
    value: float = Field(description="In the metric's unit.")
    better: Direction = Field(description="The side of the value that meets the target.")
    rate_hz: float | None = Field(
        default=None,
        gt=0,
        description="The recordings it is for, if the metric depends on their rate and they have several.",
    )


class Learning(Section):
    """How a surgeon's learning curve is judged."""

    min_cases: int = Field(default=8, ge=4, le=10_000, description="A shorter curve is given no pattern.")
    window_cases: int = Field(
        default=5, ge=1, le=10_000, description="The first and last this many are early and late."
    )
    min_change: float = Field(
        default=0.1, ge=0, description="A relative change up to this, early to late, is none."
    )
    acceptable_failure_rate: float = Field(
        default=0.25, gt=0, lt=1, description="LC-CUSUM: how often a proficient surgeon misses the target."
    )
    unacceptable_failure_rate: float = Field(
        default=0.5, gt=0, lt=1, description="LC-CUSUM: how often one who is still learning does."
    )
    lc_cusum_limit: float = Field(default=4, gt=0, description="LC-CUSUM signals proficiency at this score.")

    @model_validator(mode="after")
    def _rates_differ(self) -> Self:
        if self.acceptable_failure_rate >= self.unacceptable_failure_rate:
            raise ValueError("acceptable_failure_rate must be below unacceptable_failure_rate")
        return self


class Statistics(Section):
    """Which groups are compared, and whose cases set the benchmarks."""

    group_by: list[Name] | None = Field(
        default=None,
        description="Columns of cases or surgeons to compare by, beside expertise. Unset: all categorical.",
    )
    reference_groups: list[Level] | None = Field(
        default=None,
        description="The values of expertise whose cases set the benchmarks. "
        "Unset: senior ones, such as proctor, expert, attending, consultant and faculty.",
    )
    min_reference_surgeons: int = Field(default=2, ge=1, le=10_000, description="Fewer give no benchmark.")
    min_reference_cases: int = Field(default=5, ge=2, le=10_000, description="Nor do fewer cases than this.")
    targets: list[Target] = Field(default_factory=list, description="Your own proficiency targets.")
    learning: Learning = Learning()

    @model_validator(mode="after")
    def _targets_differ(self) -> Self:
        if len({(t.procedure, t.step, t.profile, t.metric, t.rate_hz) for t in self.targets}) < len(
            self.targets
        ):
            raise ValueError("two targets name the same procedure, step, profile and metric")
        return self


class RatingScale(Section):
    """A scale of your own, or one in place of the built-in scale of that name."""

    domains: list[Name] = Field(min_length=1, description="What is scored.")
    min_score: float = Field(description="The lowest score of each domain.")
    max_score: float = Field(description="The highest.")
    better: Direction | None = Field(
        default=None, description="The more skilled side. Unset: higher for a built-in name, else neither."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.min_score >= self.max_score:
            raise ValueError("min_score must be below max_score")
        if len({domain.replace("_", "") for domain in self.domains}) < len(self.domains):
            raise ValueError("a domain is named twice")
        return self


class OwnMetric(Section):
    """A metric of models/own_metrics.sql, or a numeric column of cases or outcomes."""

    label: str | None = Field(default=None, description="Its name in plain words.")
    unit: str | None = Field(default=None, description="Such as s or mm.")
    better: Direction | None = Field(default=None, description="The more skilled side. Unset: neither.")
    definition: str | None = Field(default=None, description="A sentence for cards and the explorer.")
    depends_on_rate: bool = Field(default=False, description="Compare it only among recordings of like rate.")
