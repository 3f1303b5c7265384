"""Scores of held-out predictions."""

import numpy as np
from scipy import stats

from opihouse_ml.intervals import PAIRS_FACTOR, effective_cases, score_interval


class Scorer:
    """Scores predictions by how they order each two cases.

    `beside[i, b]` is the prediction for case i by the model that saw neither its surgeon nor those of block
    b. Two cases are always ordered by one model, so a shift between the folds' training means cancels.
    Its last axis is the classes' probabilities, or a single rating.
    """

    def __init__(
        self, labels: np.ndarray, surgeons: np.ndarray, beside: np.ndarray, blocks: np.ndarray
    ) -> None:
        self.labels, self.beside, self.blocks = labels, beside, blocks
        self.surgeons = surgeons
        self.class_count = beside.shape[2] if beside.shape[2] > 1 else 0
        # Of two classes, the second is the positive one.
        self.outputs = [1] if self.class_count == 2 else list(range(beside.shape[2]))

    @classmethod
    def pooled(cls, labels: np.ndarray, surgeons: np.ndarray, predictions: np.ndarray) -> "Scorer":
        """With one prediction per case, the scores are the usual ones."""
        return cls(labels, surgeons, predictions[:, None], np.zeros(len(labels), int))

    def lead(self) -> float:
        """Spearman's correlation for a rating; for classes, the mean AUC of each against the rest."""
        if not self.class_count:
            return self.spearman()
        return float(np.mean([self.concordance(output) for output in self.outputs]))

    def interval(self) -> tuple[float, float]:
        """The 95% interval of `lead`, which was measured for the headline model alone."""
        cases = [effective_cases(*self.ranks(output), self.surgeons) for output in self.outputs]
        return score_interval(
            self.lead(), float(np.mean(cases)), PAIRS_FACTOR, self.labels if self.class_count else None
        )

    def orders(self, output: int) -> tuple[np.ndarray, np.ndarray]:
        """Whether each case (row) is above (1) or below (-1) each other: as predicted, and in truth."""
        against = self.beside[:, self.blocks, output]
        truth = (self.labels == output if self.class_count else self.labels).astype(float)
        return np.sign(against - against.T), np.sign(truth[:, None] - truth)

    def ranks(self, output: int) -> tuple[np.ndarray, np.ndarray]:
        """A case's wins less its losses is its rank, centred on zero: as predicted, and in truth."""
        predicted, true = self.orders(output)
        return predicted.sum(axis=1), true.sum(axis=1)

    def concordance(self, output: int = 0) -> float:
        """The share of unequal pairs put in the right order, a tie counting half. For a class, its AUC."""
        predicted, true = self.orders(output)
        return 0.5 + ratio((predicted * true).sum(), np.abs(true).sum()) / 2

    def roc(self, output: int) -> tuple[np.ndarray, np.ndarray]:
        """A class's false and true positive rates. The area under them is exactly its `concordance`.

        Each case of the class is placed by how many other cases outrank it, and the curve is the
        distribution of those places. With one prediction per case, that is the usual ROC curve.
        """
        is_class = self.labels == output
        orders = self.orders(output)[0][is_class][:, ~is_class]
        above, tied, others = (orders < 0).sum(axis=1), (orders == 0).sum(axis=1), orders.shape[1]
        places = np.unique([0, *above, *(above + tied), others])[:, None]
        # A tied case is spread over the cases that it ties with, and any other makes a step.
        before = ((places - above) / np.maximum(tied, 1e-9)).clip(0, 1)
        after = np.where(places >= above + tied, 1, before)
        heights = np.column_stack([before.mean(axis=1), after.mean(axis=1)]).ravel()
        points = np.unique(np.column_stack([np.repeat(places, 2) / others, heights]), axis=0)
        return points[:, 0], points[:, 1]

    def spearman(self) -> float:
        predicted, true = self.ranks(0)
        return ratio(predicted @ true, np.sqrt((predicted @ predicted) * (true @ true)))


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan


def mean_defined(values: np.ndarray | list[float]) -> float:
    """The mean of the values that are not NaN."""
    return ratio(np.nansum(values), np.isfinite(values).sum())


def auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean AUC of each class present against the rest. Unlike `Scorer`, it copes with very many rows."""
    by_class = []
    for code, predicted in enumerate(probabilities.T):
        inside, outside = predicted[labels == code], np.sort(predicted[labels != code])
        beaten = (np.searchsorted(outside, inside) + np.searchsorted(outside, inside, "right")) / 2
        by_class.append(beaten.mean() / len(outside) if len(inside) and len(outside) else np.nan)
    return mean_defined(by_class)


def paired_t_test(differences: np.ndarray, test_to_train: float = 0.0) -> float:
    """The two-sided p-value of the mean difference; NaN where it is undefined.

    Repeated splits share participants, so the plain test is too sure. Given the ratio of held-out to
    training participants, this is Nadeau and Bengio's corrected resampled t-test.
    """
    count = len(differences)
    if count < 2 or np.ptp(differences) < 1e-12:
        return np.nan
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + test_to_train))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment. An undefined test stays so, and still counts against the others.

    statsmodels collects garbage at every call, which takes a sixth of a short run once TensorFlow is loaded.
    """
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(raised, 1)[np.argsort(order)])
