"""Trains one network with early stopping."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from opihouse_ml.multimodal.batches import Scaling, WindowSource
from opihouse_ml.multimodal.search import PATIENCE_EPOCHS, Hyperparameters
from opihouse_ml.splits import Fold

if TYPE_CHECKING:
    from opihouse_ml.multimodal.network import Network

PREDICTION_BATCH = 64


@dataclass(frozen=True)
class FittedNetwork:
    chosen: Hyperparameters
    classes: int
    scaling: Scaling
    weights: list[np.ndarray]

    def _network(self, source: WindowSource) -> "Network":
        from opihouse_ml.multimodal.network import network_for

        network = network_for(source.shape, self.classes, self.chosen)
        network.set_weights(self.weights)
        return network

    def predict(self, source: WindowSource, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities, and the attention on each step."""
        return _predict(self._network(source), source, rows, self.scaling)

    def channel_relevance(self, source: WindowSource, rows: np.ndarray) -> np.ndarray:
        network = self._network(source)
        batches = source.batches(rows, self.scaling, PREDICTION_BATCH)
        return np.vstack([network.relevance(batch) for _, batch in batches]).mean(axis=0)


@dataclass(frozen=True)
class Fit:
    network: FittedNetwork  # as of the best epoch
    loss: float
    probabilities: np.ndarray  # of the validation windows
    best_epoch: int


def downsample_majority(rows: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Cut the largest class among `rows` to the size of the next. Class weights even out the rest."""
    classes, counts = np.unique(labels[rows], return_counts=True)
    if len(classes) < 2:
        return rows
    is_majority = labels[rows] == classes[counts.argmax()]
    kept = random.choice(rows[is_majority], np.sort(counts)[-2], replace=False)
    return np.sort(np.concatenate([rows[~is_majority], kept]))


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Each row's class weight, inversely proportional to the class's frequency and 1 on average."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(len(labels) / (len(counts) * counts[codes]))


def fit_network(
    source: WindowSource,
    labels: np.ndarray,
    classes: int,
    fold: Fold,
    chosen: Hyperparameters,
    seed: int,
    epoch_windows: int | None = None,
) -> Fit:
    """Train on `fold.train` until the class-balanced loss on `fold.test` stops falling."""
    from opihouse_ml.multimodal.network import network_for

    random = np.random.default_rng(seed)
    scaling = source.scaling(fold.train)
    train = downsample_majority(fold.train, labels, random)
    weights = np.zeros(len(labels))
    weights[train] = balanced_weights(labels[train])
    network = network_for(source.shape, classes, chosen)
    network.reset(seed)
    best = None
    for epoch in range(1, chosen.epochs + 1):
        for rows, batch in source.batches(
            random.permutation(train)[:epoch_windows], scaling, chosen.batch_size
        ):
            network.update(batch, labels[rows], weights[rows], chosen)
        probabilities, _ = _predict(network, source, fold.test, scaling)
        surprise = -np.log(np.maximum(probabilities[np.arange(len(fold.test)), labels[fold.test]], 1e-7))
        loss = float(np.mean(balanced_weights(labels[fold.test]) * surprise))
        if best is None or loss < best.loss:
            best = Fit(
                FittedNetwork(chosen, classes, scaling, network.get_weights()), loss, probabilities, epoch
            )
        elif epoch - best.best_epoch >= PATIENCE_EPOCHS:
            break
    assert best is not None
    return best


def _predict(
    network: "Network", source: WindowSource, rows: np.ndarray, scaling: Scaling
) -> tuple[np.ndarray, np.ndarray]:
    outputs = [network.predict(batch) for _, batch in source.batches(rows, scaling, PREDICTION_BATCH)]
    probabilities, attention = zip(*outputs, strict=True)
    return np.vstack(probabilities), np.vstack(attention)
