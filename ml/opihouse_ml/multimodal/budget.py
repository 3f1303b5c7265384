"""Sizes the search to a time budget, from the speed that this machine shows on these windows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from opihouse_ml.multimodal.batches import WindowSource
from opihouse_ml.multimodal.search import (
    DESCRIBED,
    PAPER_GRID,
    PATIENCE_EPOCHS,
    POOL_SIZE,
    TUNING_FOLDS,
    Hyperparameters,
    SearchPlan,
)
from opihouse_ml.splits import Fold

MOST_EPOCHS = max(point.epochs for point in PAPER_GRID)
FULL_GRID = SearchPlan(len(PAPER_GRID), TUNING_FOLDS, MOST_EPOCHS, halving=False)
# From the richest to the poorest: candidates, folds, epochs.
PLANS = [
    SearchPlan(*sizes)
    for sizes in (
        *((candidates, 4, 100) for candidates in (1296, 243, 81)),
        *((27, 4, 50), (9, 4, 50), (9, 2, 50), (9, 2, 30), (9, 1, 30), (3, 1, 30), (3, 1, 20), (3, 1, 15)),
        *((1, 1, epochs) for epochs in (20, 15, 10)),
    )
] + [SearchPlan(1, 1, 10, windows) for windows in (8192, 2048, 512, 128)]
PROBE_WINDOWS = 32
PREDICTION_COST = 0.4  # of training on the same window
# Timings wander, and the results are still to be written.
USABLE_SHARE = 0.85


@dataclass(frozen=True)
class Workload:
    """What fitting networks on one set of inputs takes."""

    shape: tuple[int, int, int]
    train_windows: int
    validation_windows: int
    window_s: float  # to train `probe` on one window
    setup_s: float  # to trace an architecture
    probe: Hyperparameters = DESCRIBED

    def epoch_s(self, chosen: Hyperparameters, epoch_windows: int | None) -> float:
        windows = min(self.train_windows, epoch_windows or self.train_windows)
        relative = _operations(self.shape, chosen) / _operations(self.shape, self.probe)
        # Reading a window costs as much for a small network as for a large one.
        window_s = self.window_s * (0.2 + 0.8 * relative)
        return (windows + PREDICTION_COST * self.validation_windows) * window_s

    def search_s(self, plan: SearchPlan) -> float:
        """At most, since early stopping only shortens it. Which candidates survive is not known yet."""
        candidates = PAPER_GRID[::7] if plan.candidates > 1 else (plan.first,)
        entries = sum(rung.candidates for rung in plan.rungs)
        # An epoch more stands for starting and saving a fit, and one for explaining the held-out windows.
        extra = sum(rung.candidates * rung.folds for rung in plan.rungs) + plan.folds
        fits_s = [
            (epochs_run(plan, c.epochs) + extra) * self.epoch_s(c, plan.epoch_windows) for c in candidates
        ]
        return float(np.mean(fits_s)) + entries * self.setup_s * (plan.candidates > 1)


def epochs_run(plan: SearchPlan, most_epochs: int) -> int:
    """By a search whose candidates all run to `most_epochs`. A fit that was kept is not trained again.

    >>> epochs_run(SearchPlan(27, 4, 50), 50) == 27 * 12 + 9 * 13 + 3 * 25 + 3 * 50
    True
    """
    total = 0
    for rung in plan.rungs:
        total += rung.candidates * rung.folds * min(rung.epochs, most_epochs)
        if before := plan.continues_from(rung):
            total -= rung.candidates * before.folds * min(before.epochs, most_epochs)
    return total


def _operations(shape: tuple[int, int, int], chosen: Hyperparameters) -> float:
    """Per sample: the convolution's two passes (its input needs no gradient) and the LSTM's three."""
    return chosen.filters * (2 * chosen.kernel_size * shape[2] + 3 * 4 * chosen.lstm_units / POOL_SIZE)


def measure(source: WindowSource, classes: int, fold: Fold, chosen: Hyperparameters) -> Workload:
    from opihouse_ml.multimodal.network import network_for

    rows = np.resize(np.arange(len(source.windows)), PROBE_WINDOWS)
    scaling, network = source.scaling(rows), network_for(source.shape, classes, chosen)

    def update() -> None:
        network.update(source.batch(rows, scaling), np.zeros(len(rows)), np.ones(len(rows)), chosen.l2)

    first_s, update_s = seconds(update), min(seconds(update), seconds(update))
    setup_s = 1.5 * max(first_s - update_s, 0)
    return Workload(source.shape, len(fold.train), len(fold.test), update_s / len(rows), setup_s, chosen)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def estimate_s(plan: SearchPlan, workloads: Sequence[Workload], repeats: int) -> float:
    """The repeats, and one more search at worst for the model that is saved."""
    searches_s = [workload.search_s(plan) for workload in workloads]
    return repeats * sum(searches_s) + max(searches_s, default=0) + sum(load.setup_s for load in workloads)


def richest_plan(workloads: Sequence[Workload], repeats: int, budget_s: float) -> SearchPlan:
    """The first plan that fits, or the poorest if none does."""
    return next(
        (plan for plan in PLANS if estimate_s(plan, workloads, repeats) <= USABLE_SHARE * budget_s), PLANS[-1]
    )


def left_out(plan: SearchPlan) -> str | None:
    """What the plan lacks of the paper's search, as a sentence."""
    cuts = []
    if plan.candidates < len(PAPER_GRID):
        cuts.append(f"{len(PAPER_GRID) - plan.candidates:,} of the paper's {len(PAPER_GRID):,} grid points")
    if plan.folds < TUNING_FOLDS:
        cuts.append(f"{TUNING_FOLDS - plan.folds} of its {TUNING_FOLDS} tuning folds")
    if plan.epochs < MOST_EPOCHS:
        early = ", too few for early stopping to act" if plan.epochs <= PATIENCE_EPOCHS else ""
        cuts.append(f"epochs past {plan.epochs}{early}")
    if plan.epoch_windows:
        cuts.append(f"all but {plan.epoch_windows:,} random training windows in each epoch")
    return f"The network's search left out {'; '.join(cuts)}." if cuts else None
