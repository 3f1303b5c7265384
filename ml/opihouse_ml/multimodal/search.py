"""The paper's hyperparameter grid, and successive halving over it."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The paper gives neither.
POOL_SIZE = 2
DENSE_UNITS = 64
PATIENCE_EPOCHS = 10
TUNING_FOLDS = 4
REDUCTION = 3
# A fit takes up to 210 MB of disk at the paper's size, so a larger round keeps only its losses.
MOST_KEPT = 27


class Hyperparameters(NamedTuple):
    lstm_units: int = 100
    filters: int = 64
    kernel_size: int = 5
    dropout: float = 0.5
    l2: float = 0.001
    epochs: int = 50
    batch_size: int = 64

    def within(self, epochs: int) -> "Hyperparameters":
        return self._replace(epochs=min(epochs, self.epochs))


# The paper's filters and kernel, with middling or mild values for what it does not report.
DESCRIBED = Hyperparameters()
PAPER_GRID = tuple(
    itertools.starmap(
        Hyperparameters,
        itertools.product(
            (50, 100, 150, 200),
            (32, 64, 128),
            (3, 5),
            (0.5, 0.6, 0.8),
            (0.1, 0.01, 0.001),
            (50, 100),
            (64, 128, 256),
        ),
    )
)


class Rung(NamedTuple):
    candidates: int
    epochs: int
    folds: int

    @property
    def is_kept(self) -> bool:
        return self.candidates <= MOST_KEPT


@dataclass(frozen=True)
class SearchPlan:
    """How much searching and training one repeat gets."""

    candidates: int
    folds: int
    epochs: int
    epoch_windows: int | None = None  # a random sample of the training windows makes each epoch
    halving: bool = True
    first: Hyperparameters = DESCRIBED

    @property
    def rungs(self) -> list[Rung]:
        """Each round keeps a third and doubles the epochs, on one fold; the winner then gets every fold.

        Tripling the epochs, as is usual, would start from so few that the first round is a lottery.

        >>> [tuple(rung) for rung in SearchPlan(27, 4, 50).rungs]
        [(27, 12, 1), (9, 25, 1), (3, 50, 1), (1, 50, 4)]
        """
        if not self.halving:
            return [Rung(self.candidates, self.epochs, self.folds)]
        rounds = math.ceil(math.log(self.candidates, REDUCTION) - 1e-9)
        return [
            Rung(
                math.ceil(self.candidates / REDUCTION**done),
                max(1, self.epochs // 2 ** (rounds - 1 - done)),
                1,
            )
            for done in range(rounds)
        ] + [Rung(1, self.epochs, self.folds)]

    def continues_from(self, rung: Rung) -> Rung | None:
        """The round before, if its fits are kept. Going on from them spares a fifth of a search's epochs."""
        return next(
            (one for one, then in itertools.pairwise(self.rungs) if then == rung and one.is_kept), None
        )


def draw_candidates(count: int, seed: int, first: Hyperparameters = DESCRIBED) -> list[Hyperparameters]:
    """`first`, then points of the paper's grid in random order."""
    others = [point for point in PAPER_GRID if point != first]
    order = np.random.default_rng(seed).permutation(len(others))
    return [first, *(others[index] for index in order[: count - 1])]


def search(
    candidates: Sequence[Hyperparameters], plan: SearchPlan, loss: Callable[[Hyperparameters, Rung], float]
) -> Hyperparameters:
    """Successive halving: each rung keeps the candidates of least loss. It is hard on slow starters."""
    ranked = list(candidates)
    for rung in plan.rungs:
        if rung.candidates > 1:
            # In sorted order, candidates of one architecture follow each other and share its traced network.
            losses = {candidate: loss(candidate, rung) for candidate in sorted(ranked[: rung.candidates])}
            ranked = sorted(losses, key=lambda candidate: np.nan_to_num(losses[candidate], nan=np.inf))
    return ranked[0]
