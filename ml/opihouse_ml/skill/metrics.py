"""Scores of held-out predictions, for many resamples of the surgeons at once."""

import numpy as np
from scipy import optimize, special

# Each surgeon trains the models that score the others, so a cross-validated AUC varies more than a fixed
# model's. This is the ratio on simulated cohorts of ten surgeons with no effect.
CROSS_VALIDATION_VARIANCE = 1.5


class Scorer:
    """Scores predictions under `draws`, whose rows say how often each surgeon (in sorted order) counts.

    `beside[i, b]` is the prediction for case i by the model that saw neither its surgeon nor those of block
    b. Two cases are always ordered by one model, so a shift between the folds' training means cancels.
    Its last axis is the classes' probabilities, or a single rating.
    """

    def __init__(
        self, labels: np.ndarray, surgeons: np.ndarray, beside: np.ndarray, blocks: np.ndarray
    ) -> None:
        self.labels, self.beside, self.blocks = labels, beside, blocks
        self.codes = np.unique(surgeons, return_inverse=True)[1]
        self.surgeon_count = int(self.codes.max()) + 1
        self.class_count = beside.shape[2] if beside.shape[2] > 1 else 0
        self.once = np.ones((1, self.surgeon_count))

    @classmethod
    def pooled(cls, labels: np.ndarray, surgeons: np.ndarray, predictions: np.ndarray) -> "Scorer":
        """With one prediction per case, the scores are the usual ones."""
        return cls(labels, surgeons, predictions[:, None], np.zeros(len(labels), int))

    def lead(self) -> float:
        return float(self.leads(self.once)[0])

    def leads(self, draws: np.ndarray) -> np.ndarray:
        """Spearman's correlation for a rating; for classes, the mean AUC of each against the rest."""
        if not self.class_count:
            return self.spearman(draws)
        outputs = [1] if self.class_count == 2 else range(self.class_count)
        return np.mean([self.concordance(draws, output) for output in outputs], axis=0)

    def orders(self, surgeon: int, output: int) -> tuple[np.ndarray, np.ndarray]:
        """Whether each case (row) is above each of one surgeon's (column): as predicted, and in truth."""
        theirs = np.flatnonzero(self.codes == surgeon)
        predictions = self.beside[:, :, output]
        predicted = predictions[:, self.blocks[theirs]] - predictions[theirs][:, self.blocks].T
        truth = (self.labels == output if self.class_count else self.labels).astype(float)
        return np.sign(predicted), np.sign(truth[:, None] - truth[theirs])

    def concordance(self, draws: np.ndarray, output: int = 0) -> np.ndarray:
        """The share of unequal pairs put in the right order, a tie counting half. For a class, its AUC."""
        agreement, pairs = np.empty((2, self.surgeon_count, self.surgeon_count))
        for surgeon in range(self.surgeon_count):
            predicted, true = self.orders(surgeon, output)
            agreement[surgeon] = np.bincount(self.codes, (predicted * true).sum(axis=1))
            pairs[surgeon] = np.bincount(self.codes, np.abs(true).sum(axis=1))
        return 0.5 + ratio((draws @ agreement * draws).sum(axis=1), (draws @ pairs * draws).sum(axis=1)) / 2

    def spearman(self, draws: np.ndarray) -> np.ndarray:
        """A case's wins less its losses is its rank, centred on zero."""
        wins = np.array([np.sum(self.orders(surgeon, 0), axis=2) for surgeon in range(self.surgeon_count)])
        predicted, true, weights = draws @ wins[:, 0], draws @ wins[:, 1], draws[:, self.codes]
        spread = np.sqrt((weights * predicted**2).sum(axis=1) * (weights * true**2).sum(axis=1))
        return ratio((weights * predicted * true).sum(axis=1), spread)

    def mean(self, draws: np.ndarray, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        counted = np.broadcast_to(among, values.shape).astype(float)
        return ratio(
            draws @ np.bincount(self.codes, values * counted), draws @ np.bincount(self.codes, counted)
        )

    def errors(self, draws: np.ndarray) -> dict[str, np.ndarray]:
        """The scores that judge each prediction alone, for pooled predictions."""
        predictions = self.beside[:, 0]
        if not self.class_count:
            return {"mean_absolute_error": self.mean(draws, np.abs(predictions[:, 0] - self.labels))}
        is_right = predictions.argmax(axis=1) == self.labels
        recalls = [self.mean(draws, is_right, self.labels == code) for code in range(self.class_count)]
        squared_errors = np.square(predictions - np.eye(self.class_count)[self.labels]).sum(axis=1)
        return {
            "accuracy": self.mean(draws, is_right),
            "balanced_accuracy": np.mean(recalls, axis=0),
            "brier": self.mean(draws, squared_errors / 2),
        }


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def auc_score_interval(auc: float, surgeons_in: int, surgeons_out: int) -> tuple[float, float]:
    """The AUCs that would make this one unsurprising, by Hanley and McNeil's variance over surgeons.

    Resampling cannot show doubt about a perfect AUC, which a few surgeons can reach by luck.
    """
    half = (surgeons_in + surgeons_out) / 2 - 1

    def excess(true: float) -> float:
        spread = 1 + half * ((1 - true) / (2 - true) + true / (1 + true))
        variance = true * (1 - true) * spread * CROSS_VALIDATION_VARIANCE / (surgeons_in * surgeons_out)
        return (auc - true) ** 2 - special.ndtri(0.975) ** 2 * variance

    inside = float(np.clip(auc, 1e-9, 1 - 1e-9))
    low = optimize.brentq(excess, 0, inside) if auc > 0 else 0.0
    return low, optimize.brentq(excess, inside, 1) if auc < 1 else 1.0
