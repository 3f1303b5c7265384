"""What a user may choose about a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from opihouse.errors import OpihouseError
from opihouse_ml.multimodal.protocol import INPUT_NAMES
from opihouse_ml.multimodal.search import TUNING_FOLDS, SearchPlan


@dataclass(frozen=True)
class MultimodalOptions:
    label: str | None = None
    step: str | None = None
    procedure: str | None = None
    inputs: Sequence[str] = INPUT_NAMES
    window_s: float = 5.0
    repeats: int = 10
    network: bool = True
    search: Literal["halving", "grid"] = "halving"
    minutes: float = 30.0
    plan: SearchPlan | None = None  # in place of the one that the budget would choose
    save: Literal["best", "network"] = "best"
    shuffle_labels: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 10**9:
            raise OpihouseError("--seed is a whole number from 0 to 999999999.")
        if self.plan and (self.plan.folds > TUNING_FOLDS or self.search == "grid"):
            raise OpihouseError(
                f"--plan takes at most {TUNING_FOLDS} folds, and does not go with --search grid."
            )
        if self.save == "network" and not self.network:
            raise OpihouseError("--save network does not go with --no-network.")
