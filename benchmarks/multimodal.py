"""What the default budget buys for the CNN-LSTM, and the default search against the full grid."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from opihouse_ml.multimodal import budget
from opihouse_ml.multimodal.batches import StoredSignal, Window, WindowSource
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.network_search import NetworkSearch
from opihouse_ml.multimodal.search import Hyperparameters, SearchPlan
from opihouse_ml.splits import Fold, surgeon_holdouts, surgeon_k_fold

WINDOW_S = 5
CLASSES = 3
PEOPLE = 23
# The paper's values of dropout, L2 and batch size, for its smallest architecture.
SMALL_GRID = [
    Hyperparameters(lstm_units=50, filters=32, kernel_size=3, dropout=dropout, l2=l2, batch_size=batch)
    for dropout, l2, batch in itertools.product((0.5, 0.6, 0.8), (0.1, 0.01, 0.001), (64, 128, 256))
]


def simulate(
    folder: Path, windows: int, rate_hz: float, channels: int, strength: float, seed: int = 0
) -> tuple[WindowSource, np.ndarray, np.ndarray]:
    """Noise, and a rhythm whose place on the head depends on the class and whose size on the person."""
    random = np.random.default_rng(seed)
    people = np.arange(windows) * PEOPLE // windows
    maps, found = random.normal(size=(CLASSES, channels)), []
    for person, count in enumerate(np.bincount(people)):
        time_s = np.arange(round((count + 1) * WINDOW_S / 2 * rate_hz) + 1) / rate_hz
        rhythm = np.sin(2 * np.pi * random.uniform(8, 12) * time_s) * strength * random.lognormal(0, 0.2)
        samples = random.standard_normal((len(time_s), channels), np.float32)
        samples += np.outer(rhythm, maps[person % CLASSES] + random.normal(0, 0.5, channels))
        path = folder / f"{windows}-{channels}-{person}.npy"
        np.save(path, samples)
        stream = StoredSignal(path, 0.0, rate_hz, np.arange(channels), is_smooth=False)
        found += [
            Window((stream,), start_s, start_s + WINDOW_S) for start_s in np.arange(count) * WINDOW_S / 2
        ]
    return WindowSource(found, WINDOW_S, rate_hz), people % CLASSES, people


def search_both_ways(folder: Path, windows: int, epochs: int, seed: int) -> np.ndarray:
    """For the full grid, then for halving: CPU seconds, and the winner's inner loss and held-out accuracy."""
    source, labels, people = simulate(folder, windows, 32, 8, strength=0.6, seed=seed)
    [(train, test)] = surgeon_holdouts(people, labels, 7 / 23, 1, 0).folds
    inner = surgeon_k_fold(people[train], labels[train], 4, 0).folds
    folds = [Fold(train[one], train[other]) for one, other in inner]
    found = []
    for halving in (False, True):
        plan = SearchPlan(len(SMALL_GRID), len(folds), epochs, halving=halving)
        finished, started = Checkpoints(folder).of(halving), time.process_time()
        _, fits = NetworkSearch(source, labels, CLASSES, folds, 0, plan, finished).best_fits(SMALL_GRID)
        seconds = time.process_time() - started
        ensemble = sum(fit.network.predict(source, test)[0] for fit in fits)
        accuracy = np.mean(np.argmax(ensemble, axis=1) == labels[test])
        found.append([seconds, np.mean([fit.loss for fit in fits]), accuracy])
    return np.array(found)


def compare_searches(windows: int, epochs: int, seeds: list[int]) -> Iterator[str]:
    yield f"A grid of {len(SMALL_GRID)} points in full, against successive halving, {epochs} epochs at most\n"
    yield "| Cohort | CPU (s) | Inner loss | Held-out accuracy |\n|---|---|---|---|"

    def row(name: object, results: np.ndarray) -> str:
        return f"| {name} | " + " | ".join(f"{full:.2f}; {halved:.2f}" for full, halved in results.T) + " |"

    found = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            found.append(search_both_ways(Path(folder), windows, epochs, seed))
        yield row(seed, found[-1])
    yield row("Mean", means := np.mean(found, axis=0))
    yield f"\n{means[0, 0] / means[1, 0]:.1f} times sooner."
    if len(seeds) > 1:
        gains = [halved[2] - full[2] for full, halved in found]
        error = np.std(gains, ddof=1) / np.sqrt(len(gains))
        yield f"Halving's accuracy differs by {np.mean(gains):+.3f}, with a standard error of {error:.3f}."


def default_plan(folder: Path, windows: int) -> Iterator[str]:
    """What the default budget buys for two subtasks, four sets of inputs and ten repeats."""
    workloads = []
    for channels in (32, 116, 20, 136):
        source, *_ = simulate(folder, 2 * PEOPLE, 512, channels, strength=0)
        fold = Fold(np.arange(windows * 12 // PEOPLE), np.arange(windows * 4 // PEOPLE))
        workloads += 2 * [budget.measure(source, CLASSES, fold, Hyperparameters())]
    plan = budget.richest_plan(workloads, 10, 30 * 60)
    rungs = ", then ".join(f"{rung.candidates} x {rung.folds} x {rung.epochs}" for rung in plan.rungs)
    yield f"30 minutes buy {rungs} (candidates x folds x epochs) in each repeat."
    yield budget.left_out(plan) or "Nothing is left out."
    yield f"That is estimated at up to {budget.estimate_s(plan, workloads, 10) / 60:.0f} minutes.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=440, help="the paper has 440")
    parser.add_argument(
        "--search-epochs", type=int, default=50, help="as in the default search of 27 points; 0 skips it"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one for each simulated cohort")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(*default_plan(Path(folder), arguments.windows), sep="\n", flush=True)
    if arguments.search_epochs:
        for line in compare_searches(arguments.windows, arguments.search_epochs, arguments.seeds):
            print(line, flush=True)


if __name__ == "__main__":
    main()
