"""Trains one network with early stopping, and applies it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from opihouse_ml.experiments import Arrays
from opihouse_ml.linear import Scaling
from opihouse_ml.multimodal.batches import WindowSource
from opihouse_ml.multimodal.search import PATIENCE_EPOCHS, Hyperparameters
from opihouse_ml.splits import Fold

if TYPE_CHECKING:
    from opihouse_ml.multimodal.network import Network

PREDICTION_BATCH = 64


class FittedNetwork(NamedTuple):
    chosen: Hyperparameters
    classes: int
    scaling: Scaling
    weights: list[np.ndarray]

    def pack(self, name: object) -> Arrays:
        sizes = [self.chosen.lstm_units, self.chosen.filters, self.chosen.kernel_size, self.classes]
        weights = _numbered(f"{name}/weight", self.weights)
        return {f"{name}/sizes": sizes, f"{name}/scaling": (self.scaling.mean, self.scaling.sd)} | weights

    @classmethod
    def unpack(cls, saved: Arrays, name: object) -> "FittedNetwork":
        *sizes, classes = saved[f"{name}/sizes"].tolist()
        weights = _in_order(f"{name}/weight", saved)
        return cls(Hyperparameters(*sizes), classes, Scaling(*saved[f"{name}/scaling"]), weights)

    def _network(self, source: WindowSource) -> "Network":
        from opihouse_ml.multimodal.network import network_for

        network = network_for(source.shape, self.classes, self.chosen)
        network.set_weights(self.weights)
        return network

    def predict(self, source: WindowSource, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities, and the attention on each slice."""
        return _predict(self._network(source), source, rows, self.scaling)

    def channel_relevance(self, source: WindowSource, rows: np.ndarray) -> np.ndarray:
        network = self._network(source)
        batches = source.batches(rows, self.scaling, PREDICTION_BATCH)
        return np.vstack([network.relevance(batch) for _, batch in batches]).mean(axis=0)


class Progress(NamedTuple):
    """A fit as of its best epoch, and what it takes to go on from its last."""

    network: FittedNetwork
    loss: float
    probabilities: np.ndarray  # of the validation windows
    best_epoch: int
    epochs: int = 0
    variables: Sequence[np.ndarray] = ()

    def pack(self) -> Arrays:
        found = {name: getattr(self, name) for name in ("loss", "probabilities", "best_epoch", "epochs")}
        return found | self.network.pack("best") | _numbered("variable", self.variables)

    @classmethod
    def unpack(cls, saved: Arrays) -> "Progress":
        best = FittedNetwork.unpack(saved, "best"), float(saved["loss"]), saved["probabilities"]
        return cls(*best, int(saved["best_epoch"]), int(saved["epochs"]), _in_order("variable", saved))


def downsample_majority(rows: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Cut the largest class among `rows` to the size of the next. Class weights even out the rest."""
    classes, counts = np.unique(labels[rows], return_counts=True)
    if len(classes) < 2:
        return rows
    is_majority = labels[rows] == classes[counts.argmax()]
    kept = random.choice(rows[is_majority], np.sort(counts)[-2], replace=False)
    return np.sort(np.concatenate([rows[~is_majority], kept]))


def fit_network(
    source: WindowSource,
    labels: np.ndarray,
    classes: int,
    fold: Fold,
    chosen: Hyperparameters,
    seed: int,
    epoch_windows: int | None = None,
    earlier: Progress | None = None,
) -> Progress:
    """Train on `fold.train` until the class-balanced loss on `fold.test` stops falling.

    Going on from an `earlier` fit of fewer epochs gives the same result as training straight through.
    """
    from opihouse_ml.multimodal.network import network_for

    random, scaling = np.random.default_rng(seed), source.scaling(fold.train)
    train = downsample_majority(fold.train, labels, random)
    weights = np.zeros(len(labels))
    for rows in (train, fold.test):
        weights[rows] = compute_sample_weight("balanced", labels[rows])
    best, done = earlier, earlier.epochs if earlier else 0
    network = network_for(source.shape, classes, chosen)
    network.restore(earlier.variables if earlier else network.initial_variables(seed))
    orders = [random.permutation(train)[:epoch_windows] for _ in range(chosen.epochs)]
    while best is None or done < min(chosen.epochs, best.best_epoch + PATIENCE_EPOCHS):
        for rows, batch in source.batches(orders[done], scaling, chosen.batch_size):
            network.update(batch, labels[rows], weights[rows], chosen.l2)
        done += 1
        probabilities, _ = _predict(network, source, fold.test, scaling)
        surprise = -np.log(np.maximum(probabilities[np.arange(len(fold.test)), labels[fold.test]], 1e-7))
        loss = float(np.mean(weights[fold.test] * surprise))
        if best is None or loss < best.loss:
            fitted = FittedNetwork(chosen, classes, scaling, network.model.get_weights())
            best = Progress(fitted, loss, probabilities, done)
    return best._replace(epochs=done, variables=[variable.numpy() for variable in network.variables])


def _predict(
    network: "Network", source: WindowSource, rows: np.ndarray, scaling: Scaling
) -> tuple[np.ndarray, np.ndarray]:
    outputs = [network.predict(batch) for _, batch in source.batches(rows, scaling, PREDICTION_BATCH)]
    probabilities, attention = zip(*outputs, strict=True)
    return np.vstack(probabilities), np.vstack(attention)


def _numbered(prefix: str, arrays: Sequence[np.ndarray]) -> Arrays:
    return {f"{prefix}{index:02}": array for index, array in enumerate(arrays)}


def _in_order(prefix: str, arrays: Arrays) -> list[np.ndarray]:
    return [arrays[name] for name in sorted(arrays) if name.startswith(prefix)]
