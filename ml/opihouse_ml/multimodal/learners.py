"""Each kind of model as the protocol sees it: tuned on inner folds, then applied to held-out people."""

import itertools
import json
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from opihouse.physiology import INSTALL
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Arrays, Fit
from opihouse_ml.held_out_scores import auc, mean_defined
from opihouse_ml.linear import LinearModel
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.early_stopping import FittedNetwork
from opihouse_ml.multimodal.inputs import Dataset, Features
from opihouse_ml.multimodal.logistic import MAX_Z, PENALTIES_C, fit_logistic
from opihouse_ml.multimodal.network_search import NetworkSearch
from opihouse_ml.multimodal.search import TUNING_FOLDS, SearchPlan, draw_candidates
from opihouse_ml.splits import Fold, surgeon_k_fold

NETWORK, FEATURES, COVARIANCE = "cnn_lstm", "feature_logistic", "covariance_logistic"
RELEVANCE_WINDOWS = 128
NEEDS_EXTRA = f"The network needs the `multimodal` extra, and does not run on Intel Macs. {INSTALL}"
# So that no two runs share the seed of a repeat.
MOST_REPEATS = 1000


def has_tensorflow() -> bool:
    return find_spec("tensorflow") is not None


def inner_folds(cohort: Examples, outer: Fold, seed: int, number: int) -> list[Fold]:
    """The folds of a repeat's training participants, on which all tuning happens."""
    train, seed = outer.train, seed * MOST_REPEATS + number
    folds = surgeon_k_fold(cohort.surgeons[train], cohort.labels[train], TUNING_FOLDS, seed).folds
    # A tight budget uses only the first folds, which must not always hold the lowest labels.
    order = np.random.default_rng(seed).permutation(len(folds))
    return [Fold(train[folds[at].train], train[folds[at].test]) for at in order]


class WindowModel(NamedTuple):
    """One kind of model on one set of inputs."""

    name: str
    dataset: Dataset

    @property
    def key(self) -> dict[str, str]:
        return {"model": self.name, "feature_set": self.dataset.inputs.name}

    @property
    def features(self) -> Features:
        return self.dataset.covariances if self.name == COVARIANCE else self.dataset.summaries

    def predict(self, saved: Arrays) -> np.ndarray:
        """Apply a saved model to every window of this dataset."""
        if self.name != NETWORK:
            return LinearModel.unpack(saved, MAX_Z).predict(self.features.values)
        source, rows = self.dataset.source, np.arange(len(self.dataset.rows))
        return np.asarray(np.mean([member.predict(source, rows)[0] for member in _members(saved)], axis=0))

    def uses(self, saved: Arrays) -> list[str]:
        """The channels or features that a saved model reads. It ignores those that training lacked."""
        if self.name != NETWORK:
            read = itertools.compress(self.features.channels, np.isfinite(saved["sd"]))
            return list(dict.fromkeys(itertools.chain.from_iterable(read)))
        is_read = np.isfinite(np.min([member.scaling.sd for member in _members(saved)], axis=0))
        return list(itertools.compress(self.dataset.inputs.channels, is_read))


@dataclass(frozen=True)
class WindowLearner:
    """A fit's details are its `inner_aucs`, and then the `relevance` of its `channels` and any `attention`.

    If its fold holds out nobody, the model to save takes the place of those last three.
    """

    model: WindowModel
    cohort: Examples
    seed: int
    plan: SearchPlan
    checkpoints: Checkpoints

    def __call__(self, fold: Fold, number: int) -> Fit:
        """Held-out labels are never read."""
        rows, seed = self.model.dataset.rows, self.seed * MOST_REPEATS + number
        outer = fold.among(rows)
        inner = [each.among(rows) for each in inner_folds(self.cohort, fold, self.seed, number)]
        key, labels = (self.model.key, number), self.cohort.labels[rows]
        if self.model.name == NETWORK:
            fit = partial(self._fit_networks, labels, outer, inner, seed, self.checkpoints.of(key))
        else:
            fit = partial(self._fit_logistic, labels, outer, inner)
        found = self.checkpoints.once(key, fit)
        self.checkpoints.of(key).clear()
        return Fit(
            rows[outer.test], found.pop("probabilities"), json.loads(str(found.pop("parameters"))), found
        )

    def _fit_logistic(self, labels: np.ndarray, outer: Fold, inner: list[Fold]) -> Arrays:
        (train, test), features, classes = outer, self.model.features, len(self.cohort.classes)
        values = features.values

        def by_penalty(fold: Fold) -> list[float]:
            models = fit_logistic(values[fold.train], labels[fold.train], classes)
            return [auc(labels[fold.test], model.predict(values[fold.test])) for model in models]

        aucs = np.transpose([by_penalty(fold) for fold in inner])
        best = int(np.nan_to_num([mean_defined(by_fold) for by_fold in aucs]).argmax())
        (model,) = fit_logistic(values[train], labels[train], classes, PENALTIES_C[best : best + 1])
        found = {"inner_aucs": aucs[best], "parameters": json.dumps({"c": PENALTIES_C[best]})}
        found["probabilities"] = model.predict(values[test])
        if not len(test):
            return found | model.pack()
        # Each feature's mean size of input times gradient, as for the network, shared among its channels.
        sizes = np.abs(model.scaling.apply(values[train])).mean(axis=0) * np.ptp(model.coefficients, axis=1)
        relevance: dict[str, float] = {}
        for channels, size in zip(features.channels, sizes, strict=True):
            for channel in channels:
                relevance[channel] = relevance.get(channel, 0.0) + size / len(channels)
        return found | {"channels": list(relevance), "relevance": list(relevance.values())}

    def _fit_networks(
        self, labels: np.ndarray, outer: Fold, inner: list[Fold], seed: int, finished: Checkpoints
    ) -> Arrays:
        """The winner's networks, one from each inner fold, predict together, so none is trained twice."""
        source, plan, classes = self.model.dataset.source, self.plan, len(self.cohort.classes)
        searching = NetworkSearch(source, labels, classes, inner, seed, plan, finished)
        winner, fits = searching.best_fits(draw_candidates(plan.candidates, seed, plan.first))
        found: Arrays = {
            "inner_aucs": [auc(labels[inner[at].test], fit.probabilities) for at, fit in enumerate(fits)],
            "parameters": json.dumps(
                winner._asdict() | {"best_epoch": np.mean([fit.best_epoch for fit in fits])}
            ),
        }
        members = [fit.network for fit in fits]
        if not len(outer.test):
            for at, member in enumerate(members):
                found |= member.pack(at)
            return found | {"folds": plan.folds, "probabilities": np.empty((0, classes))}
        sample = outer.test[:: -(-len(outer.test) // RELEVANCE_WINDOWS)]
        probabilities, attention = zip(
            *(member.predict(source, outer.test) for member in members), strict=True
        )
        return found | {
            "probabilities": np.mean(probabilities, axis=0),
            "attention": np.mean(attention, axis=0),
            "channels": self.model.dataset.inputs.channels,
            "relevance": np.mean([member.channel_relevance(source, sample) for member in members], axis=0),
        }


def _members(saved: Arrays) -> list[FittedNetwork]:
    return [FittedNetwork.unpack(saved, fold) for fold in range(int(saved["folds"]))]
