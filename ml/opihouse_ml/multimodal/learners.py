"""Each kind of model as the protocol sees it: tuned on inner folds, then applied to held-out people."""

import itertools
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from opihouse.model_runs import Row
from opihouse.physiology import INSTALL
from opihouse_ml.multimodal.checkpoints import Arrays, Checkpoints
from opihouse_ml.multimodal.fitting import FittedNetwork
from opihouse_ml.multimodal.inputs import Dataset, Features
from opihouse_ml.multimodal.linear import PENALTIES_C, Linear, fit_linear
from opihouse_ml.multimodal.metrics import auc, mean_defined
from opihouse_ml.multimodal.search import Plan, draw_candidates
from opihouse_ml.multimodal.trials import Trials
from opihouse_ml.splits import Fold

NETWORK, FEATURES, COVARIANCE = "cnn_lstm", "feature_logistic", "covariance_logistic"
RELEVANCE_WINDOWS = 128
NEEDS_EXTRA = f"The network needs the `multimodal` extra, and does not run on Intel Macs. {INSTALL}"


def has_tensorflow() -> bool:
    return find_spec("tensorflow") is not None


class Split(NamedTuple):
    """Row numbers: the inner folds of the training participants, and the held-out participants."""

    inner: list[Fold]
    test: np.ndarray
    seed: int

    @property
    def train(self) -> np.ndarray:
        return np.union1d(*self.inner[0])

    def among(self, rows: np.ndarray) -> "Split":
        """The same people, numbered within a dataset that holds only these rows."""

        def kept(part: np.ndarray) -> np.ndarray:
            return np.flatnonzero(np.isin(rows, part))

        return Split(
            [Fold(kept(fold.train), kept(fold.test)) for fold in self.inner], kept(self.test), self.seed
        )


@dataclass(frozen=True)
class Outcome:
    inner_aucs: np.ndarray  # by inner fold
    parameters: Row
    rows: np.ndarray  # the held-out windows, numbered within the cohort
    probabilities: np.ndarray
    relevance: dict[str, float]  # by channel
    attention: np.ndarray | None = None  # (windows, steps)
    saved: Arrays | None = None  # the model itself, of a split that holds out nobody


@dataclass(frozen=True)
class Learner:
    model: str
    dataset: Dataset

    @property
    def key(self) -> dict[str, str]:
        return {"model": self.model, "feature_set": self.dataset.inputs.name}

    @property
    def features(self) -> Features:
        return self.dataset.covariances if self.model == COVARIANCE else self.dataset.summaries

    def run(self, labels: np.ndarray, split: Split, plan: Plan, checkpoints: Checkpoints) -> Outcome:
        """`labels` and `split` are over the whole cohort. Held-out labels are never read."""
        rows, classes = self.dataset.rows, int(labels.max()) + 1
        if self.model == NETWORK:
            return self._run_network(labels[rows], classes, split.among(rows), plan, checkpoints)
        return self._run_linear(labels[rows], classes, split.among(rows), checkpoints)

    def predict(self, saved: Arrays) -> np.ndarray:
        """Apply `Outcome.saved` to every window of this dataset."""
        if self.model != NETWORK:
            return Linear(**saved).predict(self.features.values)
        rows = np.arange(len(self.dataset.rows))
        return np.asarray(
            np.mean([member.predict(self.dataset.source, rows)[0] for member in _members(saved)], axis=0)
        )

    def uses(self, saved: Arrays) -> list[str]:
        """The channels or features that `Outcome.saved` reads. It ignores those that training lacked."""
        if self.model != NETWORK:
            read = itertools.compress(self.features.channels, np.isfinite(saved["sd"]))
            return list(dict.fromkeys(itertools.chain.from_iterable(read)))
        is_read = np.isfinite(np.min([member.scaling.sd for member in _members(saved)], axis=0))
        return list(itertools.compress(self.dataset.inputs.channels, is_read))

    def _run_linear(
        self, labels: np.ndarray, classes: int, split: Split, checkpoints: Checkpoints
    ) -> Outcome:
        values = self.features.values

        def fit() -> Arrays:
            aucs = [
                [
                    auc(labels[test], model.predict(values[test]))
                    for model in fit_linear(values[train], labels[train], classes)
                ]
                for train, test in split.inner
            ]
            best = int(np.nan_to_num(mean_defined(np.array(aucs))).argmax())
            (model,) = fit_linear(
                values[split.train], labels[split.train], classes, PENALTIES_C[best : best + 1]
            )
            return model._asdict() | {"aucs": np.array(aucs)[:, best], "c": PENALTIES_C[best]}

        found = checkpoints.once((self.key, split.seed), fit)
        model = Linear(*(found[name] for name in Linear._fields))
        relevance: dict[str, float] = {}
        for channels, size in zip(self.features.channels, model.relevance(values[split.train]), strict=True):
            for channel in channels:
                relevance[channel] = relevance.get(channel, 0.0) + float(size) / len(channels)
        tested, probabilities = self.dataset.rows[split.test], model.predict(values[split.test])
        saved = None if len(tested) else model._asdict()
        return Outcome(found["aucs"], {"c": float(found["c"])}, tested, probabilities, relevance, saved=saved)

    def _run_network(
        self, labels: np.ndarray, classes: int, split: Split, plan: Plan, checkpoints: Checkpoints
    ) -> Outcome:
        """The winner's networks, one from each inner fold, predict together, so none is trained twice."""
        source = self.dataset.source
        trials = Trials(source, labels, classes, split.inner, split.seed, plan, checkpoints, self.key)
        winner = trials.winner(draw_candidates(plan.candidates, split.seed, plan.first))

        def finish(fold: int) -> Arrays:
            fit = trials.fit(winner, plan.epochs, fold)
            inner_auc = auc(labels[split.inner[fold].test], fit.probabilities)
            found: Arrays = {"auc": inner_auc, "best_epoch": fit.best_epoch}
            if not len(split.test):
                return found | fit.network.pack(fold)
            found["probabilities"], found["attention"] = fit.network.predict(source, split.test)
            sample = split.test[:: -(-len(split.test) // RELEVANCE_WINDOWS)]
            return found | {"relevance": fit.network.channel_relevance(source, sample)}

        finals = [
            checkpoints.once(trials.key(winner, plan.epochs, fold, True), partial(finish, fold))
            for fold in range(plan.folds)
        ]
        trials.clear()

        def mean(name: str) -> np.ndarray:
            return np.asarray(np.mean([final[name] for final in finals], axis=0))

        aucs, tested = np.array([final["auc"] for final in finals]), self.dataset.rows[split.test]
        parameters = winner.within(plan.epochs)._asdict() | {"best_epoch": float(mean("best_epoch"))}
        if not len(tested):
            saved = {name: value for final in finals for name, value in final.items() if "/" in name}
            return Outcome(
                aucs, parameters, tested, np.empty((0, classes)), {}, saved=saved | {"folds": plan.folds}
            )
        relevance = dict(zip(self.dataset.inputs.channels, mean("relevance").tolist(), strict=True))
        return Outcome(aucs, parameters, tested, mean("probabilities"), relevance, mean("attention"))


def _members(saved: Arrays) -> list[FittedNetwork]:
    return [FittedNetwork.unpack(saved, fold) for fold in range(int(saved["folds"]))]
