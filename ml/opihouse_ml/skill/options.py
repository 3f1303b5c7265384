"""What a user may choose about a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from opihouse.errors import OpihouseError

LIMITS = {"repeats": (1, 1000), "permutations": (0, 100_000), "seed": (0, 10**9)}


@dataclass(frozen=True)
class SkillOptions:
    """What is left unset is chosen from the study, and the run's notes say how."""

    label: str = "expertise"
    procedure: str | None = None
    steps: Sequence[str] = ()
    profile: str | None = None
    features: Sequence[str] = ()
    opis: bool = False
    task: Literal["classification", "regression"] | None = None
    classes: Sequence[str] = ()
    full: bool = False
    repeats: int = 20
    permutations: int = 199
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise OpihouseError(f"--{name} must be from {least} to {most}.")
