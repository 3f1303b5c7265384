"""The networks of one search. Each finished round of each is kept on disk, and the next goes on from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opihouse_ml.experiments import Arrays
from opihouse_ml.multimodal.batches import WindowSource
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.early_stopping import Progress, fit_network
from opihouse_ml.multimodal.search import Hyperparameters, Rung, SearchPlan, search
from opihouse_ml.splits import Fold


class NetworkSearch(NamedTuple):
    source: WindowSource
    labels: np.ndarray
    classes: int
    folds: list[Fold]
    seed: int
    plan: SearchPlan
    finished: Checkpoints

    def best_fits(self, candidates: Sequence[Hyperparameters]) -> tuple[Hyperparameters, list[Progress]]:
        """The winner, and its fit on each of the plan's folds."""
        winner, last = search(candidates, self.plan, self._loss), Rung(1, self.plan.epochs, self.plan.folds)
        return winner.within(last.epochs), [
            Progress.unpack(self._fit(winner, last, at)) for at in range(last.folds)
        ]

    def _loss(self, chosen: Hyperparameters, rung: Rung) -> float:
        return float(np.mean([self._fit(chosen, rung, at)["loss"] for at in range(rung.folds)]))

    def _fit(self, chosen: Hyperparameters, rung: Rung, at: int) -> Arrays:
        def train() -> Arrays:
            before = self.plan.continues_from(rung)
            earlier = Progress.unpack(self._fit(chosen, before, at)) if before and at < before.folds else None
            fold, seed = self.folds[at], self.seed * len(self.folds) + at
            progress = fit_network(
                self.source, self.labels, self.classes, fold, within, seed, self.plan.epoch_windows, earlier
            )
            return progress.pack() if rung.is_kept else {"loss": progress.loss}

        # Candidates that differ only in epochs that they have not reached share their results.
        within = chosen.within(rung.epochs)
        return self.finished.once((within, rung, at), train)
