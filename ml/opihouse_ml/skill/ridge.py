"""The headline model: ridge regressions, averaged by how well each predicts held-out surgeons.

Classes are fitted as indicator columns and the scores calibrated afterwards. Ridge has a closed form,
which is what makes it affordable to repeat the whole search inside every pair of held-out surgeons.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from opihouse_ml.linear import LinearModel, Scaling, compress
from opihouse_ml.splits import deal_surgeons

PENALTIES = np.array([0.03, 0.1, 0.3, 1.0, 3.0, 10.0])
INNER_FOLDS = 8
STRONGEST_FEATURES = (1, 3)
MAX_Z = 4.0


def fit_scaling(values: np.ndarray, is_training: np.ndarray) -> Scaling:
    """Takes logs of the features that are never negative, then z-scores all of them.

    There is one scaling for each row of `is_training` (folds, cases), shaped (folds, 1, features).
    """
    known, among = ~np.isnan(values), is_training[:, None].astype(float)
    counts = np.maximum(among @ known, 1)
    filled = np.where(known, values, 0)
    knee = np.where(among @ (filled < 0) == 0, 0.01 * (among @ filled) / counts, 0)
    logs = compress(filled, knee)
    mean = among @ logs / counts
    sd = np.sqrt(among @ np.square((logs - mean) * known) / counts)
    return Scaling(mean, np.where(sd > 1e-9 * np.abs(mean), sd, 0), knee, MAX_Z)


@dataclass(frozen=True)
class Candidates:
    """Each penalty on all features, on the strongest few and on the preferred ones, in several folds."""

    scaling: Scaling
    z: np.ndarray  # (folds, cases, features)
    coefficients: np.ndarray  # (folds, candidates, features, outputs)
    intercepts: np.ndarray  # (folds, candidates, 1, outputs)
    class_means: np.ndarray  # (folds, outputs, features); meaningless for a rating

    @classmethod
    def fit(
        cls, values: np.ndarray, targets: np.ndarray, weights: np.ndarray, preferred: np.ndarray
    ) -> "Candidates":
        """`weights` is (folds, cases), and zero for the cases that a fold holds out."""
        scaling = fit_scaling(values, weights > 0)
        z, shares = scaling.apply(values), weights[:, None]
        z_mean, target_mean = shares @ z, shares @ targets
        centred = z - z_mean
        weighted = centred.mT * shares
        covariance, cross = weighted @ centred, weighted @ (targets - target_mean)
        strength = np.square(cross).sum(axis=2) / (covariance.diagonal(axis1=1, axis2=2) + 1e-12)
        ranked, folds = np.argsort(-strength, kind="stable"), np.arange(len(weights))[:, None]
        subsets = [ranked, *(ranked[:, :count] for count in STRONGEST_FEATURES)]
        subsets += [preferred[None]] if len(preferred) else []
        coefficients = np.zeros((len(subsets), len(PENALTIES), *cross.shape))
        for solutions, subset in zip(coefficients, subsets, strict=True):
            variances, axes = np.linalg.eigh(covariance[folds[..., None], subset[..., None], subset[:, None]])
            shrunk = axes.mT @ cross[folds, subset] / (variances + PENALTIES[:, None, None])[..., None]
            solutions[:, folds, subset] = axes @ shrunk
        stacked = coefficients.reshape(-1, *cross.shape)
        intercepts = target_mean - z_mean @ stacked
        class_means = z_mean + (cross / np.maximum(target_mean, 1e-12)).mT
        return cls(scaling, z, stacked.swapaxes(0, 1), intercepts.swapaxes(0, 1), class_means)

    def predict(self, fold_of_case: np.ndarray) -> np.ndarray:
        """(candidates, cases, outputs), each case by the candidates of one fold."""
        predictions = np.empty((self.coefficients.shape[1], len(fold_of_case), self.coefficients.shape[3]))
        for fold in range(fold_of_case.max() + 1):
            rows = np.flatnonzero(fold_of_case == fold)
            predictions[:, rows] = self.z[fold, rows] @ self.coefficients[fold] + self.intercepts[fold]
        return predictions

    def average(self, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fold's coefficients (features, outputs) and intercepts (outputs)."""
        coefficients = np.einsum("c,fcxo->fxo", trust, self.coefficients)
        if coefficients.shape[2] == 1:
            return coefficients, trust @ self.intercepts[:, :, 0]
        # A class scores by nearness to its mean prediction. The largest indicator would never be that of a
        # class that lies between two others, as intermediates do.
        centres = self.class_means @ coefficients
        return coefficients @ centres.mT, -np.square(centres).sum(axis=2) / 2


def fit_ridges(
    values: np.ndarray,
    labels: np.ndarray,
    surgeons: np.ndarray,
    class_count: int,
    preferred: np.ndarray,
    seed: int,
) -> LinearModel:
    """Fit on training rows alone. `class_count` is 0 for a rating, and `preferred` holds column numbers."""
    _, codes, case_counts = np.unique(surgeons, return_inverse=True, return_counts=True)
    # What each of n cases is worth if their errors correlate at 0.5, so that no busy surgeon dominates.
    weights = 2 / (case_counts[codes] + 1)
    targets = np.eye(class_count)[labels] if class_count else labels[:, None].astype(float)

    fold_of_case = deal_surgeons(codes, labels, INNER_FOLDS, seed)
    # The last fold holds out nobody.
    is_training = fold_of_case != np.arange(fold_of_case.max() + 2)[:, None]
    shares = normalised(weights * is_training, targets)
    candidates = Candidates.fit(values, targets, shares, preferred)
    errors = np.square(candidates.predict(fold_of_case) - targets).sum(axis=2) @ shares[-1]
    # Each candidate's Gaussian likelihood, counting a surgeon as one observation. With few surgeons this
    # averages where picking the best would pick noise, and with many it comes to picking the best.
    trust = special.softmax(-len(case_counts) / 2 * np.log(errors + np.finfo(float).tiny))
    coefficients, intercepts = candidates.average(trust)
    slope = 1.0
    if class_count:
        outputs = candidates.z @ coefficients + intercepts[:, None]
        slope = calibration_slope(outputs[fold_of_case, np.arange(len(labels))], targets, weights)
    mean, sd, knee = (np.asarray(by_fold)[-1, 0] for by_fold in candidates.scaling[:3])
    return LinearModel(Scaling(mean, sd, knee, MAX_Z), slope * coefficients[-1], slope * intercepts[-1])


def normalised(weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Weights that sum to one along their last axis, and give each class the same share."""
    if targets.shape[1] > 1:
        weights = weights / np.maximum(weights @ targets @ targets.T, np.finfo(float).tiny)
    return weights / weights.sum(axis=-1, keepdims=True)


def calibration_slope(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """What turns held-out scores into log probabilities, as if the classes were equally common.

    The training mix of classes is left out on purpose. Holding out a surgeon makes their own class rarer,
    so the mix votes against them, and where the slope is small it decides every case.
    """
    # Platt's softened targets: separating a handful of surgeons perfectly does not justify certainty.
    own_evidence = (targets @ (weights @ targets))[:, None]
    softened = (targets * own_evidence + 1) / (own_evidence + targets.shape[1])
    shares = normalised(weights, targets)

    def gradient(slope: float) -> float:
        return shares @ ((special.softmax(slope * scores, axis=1) - softened) * scores).sum(axis=1)

    # The floor keeps the order of cases when the inner folds find nothing.
    low, high = 0.01, 500.0
    if gradient(low) >= 0:
        return low
    return high if gradient(high) <= 0 else optimize.brentq(gradient, low, high, xtol=1e-4)
