"""The headline model: ridge regressions, averaged by how well each predicts held-out surgeons.

Classes are fitted as indicator columns and the scores calibrated afterwards. Ridge has a closed form,
which is what makes it affordable to repeat the whole search inside every pair of held-out surgeons.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from opihouse_ml.splits import surgeon_k_fold

PENALTIES = np.array([0.03, 0.1, 0.3, 1.0, 3.0, 10.0])
INNER_FOLDS = 8
STRONGEST_FEATURES = (1, 3)
MAX_Z = 4.0


@dataclass(frozen=True)
class Scaling:
    """Takes logs of the features that are never negative, then z-scores all of them."""

    knee: np.ndarray  # Zero for a feature that stays linear.
    mean: np.ndarray
    sd: np.ndarray  # Zero for a feature that did not vary.

    @classmethod
    def fit(cls, values: np.ndarray) -> "Scaling":
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)
        filled = np.where(known, values, 0)
        knee = np.where((filled >= 0).all(axis=0), 0.01 * filled.sum(axis=0) / counts, 0)
        logs = compress(filled, knee)
        mean = logs.sum(axis=0) / counts
        sd = np.sqrt(np.square((logs - mean) * known).sum(axis=0) / counts)
        return cls(knee, mean, np.where(sd > 1e-9 * np.abs(mean), sd, 0))

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        return (compress(values, self.knee) - self.mean) / np.where(self.sd > 0, self.sd, np.inf)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Z-scores with a missing value at the mean, capped so that one wild value cannot decide a case."""
        z = self.z_scores(values)
        return np.where(np.isnan(z), 0, z.clip(-MAX_Z, MAX_Z))


def compress(values: np.ndarray, knee: np.ndarray) -> np.ndarray:
    # Above its knee arcsinh is a logarithm, but it is also defined at zero.
    return np.where(knee > 0, np.arcsinh(values / np.where(knee > 0, knee, 1)), values)


@dataclass(frozen=True)
class LinearModel:
    """Has one output for a rating, or one per class: its log probability, but for a constant."""

    scaling: Scaling
    coefficients: np.ndarray  # (features, outputs)
    intercepts: np.ndarray

    def outputs(self, values: np.ndarray) -> np.ndarray:
        return self.scaling.apply(values) @ self.coefficients + self.intercepts

    def predict(self, values: np.ndarray) -> np.ndarray:
        outputs = self.outputs(values)
        return special.softmax(outputs, axis=1) if outputs.shape[1] > 1 else outputs


@dataclass(frozen=True)
class Candidates:
    """Each penalty on all features, on the strongest few and on the preferred ones."""

    scaling: Scaling
    coefficients: np.ndarray  # (candidates, features, outputs)
    intercepts: np.ndarray  # (candidates, outputs)
    class_means: np.ndarray  # (outputs, features); empty for a rating

    @classmethod
    def fit(
        cls, values: np.ndarray, targets: np.ndarray, weights: np.ndarray, preferred: np.ndarray
    ) -> "Candidates":
        scaling = Scaling.fit(values)
        z = scaling.apply(values)
        z_mean, target_mean = weights @ z, weights @ targets
        weighted = (z - z_mean).T * weights
        covariance, cross = weighted @ (z - z_mean), weighted @ (targets - target_mean)
        strength = np.square(cross).sum(axis=1) / (np.diag(covariance) + 1e-12)
        ranked = np.argsort(-strength, kind="stable")
        subsets = [ranked, *(ranked[:count] for count in STRONGEST_FEATURES)]
        subsets += [preferred] if len(preferred) else []
        coefficients = np.zeros((len(subsets), len(PENALTIES), *cross.shape))
        for solutions, subset in zip(coefficients, subsets, strict=True):
            variances, axes = np.linalg.eigh(covariance[subset][:, subset])
            solutions[:, subset] = axes @ (
                axes.T @ cross[subset] / (variances + PENALTIES[:, None])[..., None]
            )
        stacked = coefficients.reshape(-1, *cross.shape)
        class_means = (
            z_mean + (cross / np.maximum(target_mean, 1e-12)).T if targets.shape[1] > 1 else np.empty(0)
        )
        return cls(scaling, stacked, target_mean - z_mean @ stacked, class_means)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.scaling.apply(values) @ self.coefficients + self.intercepts[:, None]

    def average(self, trust: np.ndarray) -> LinearModel:
        coefficients, intercepts = np.tensordot(trust, self.coefficients, 1), trust @ self.intercepts
        if not len(self.class_means):
            return LinearModel(self.scaling, coefficients, intercepts)
        # A class scores by nearness to its mean prediction. The largest indicator would never be that of a
        # class that lies between two others, as intermediates do.
        centres = self.class_means @ coefficients
        return LinearModel(self.scaling, coefficients @ centres.T, -np.square(centres).sum(axis=1) / 2)


def fit_linear(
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

    def candidates(rows: np.ndarray) -> Candidates:
        return Candidates.fit(
            values[rows], targets[rows], normalised(weights[rows], targets[rows]), preferred
        )

    inner = [(test, candidates(train)) for train, test in surgeon_k_fold(codes, labels, INNER_FOLDS, seed)]
    shares = normalised(weights, targets)
    errors = sum(
        np.square(each.predict(values[test]) - targets[test]).sum(axis=2) @ shares[test]
        for test, each in inner
    )
    # Each candidate's Gaussian likelihood, counting a surgeon as one observation. With few surgeons this
    # averages where picking the best would pick noise, and with many it comes to picking the best.
    trust = special.softmax(-len(case_counts) / 2 * np.log(errors + np.finfo(float).tiny))
    model = candidates(np.arange(len(labels))).average(trust)
    if not class_count:
        return model
    held_out = np.empty(targets.shape)
    for test, each in inner:
        held_out[test] = each.average(trust).outputs(values[test])
    slope, log_priors = calibrate(held_out, targets, weights)
    return LinearModel(model.scaling, slope * model.coefficients, slope * model.intercepts + log_priors)


def normalised(weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Weights that sum to one, and give each class the same share."""
    if targets.shape[1] > 1:
        weights = weights / (targets @ (weights @ targets))
    return weights / weights.sum()


def calibrate(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and offsets that turn held-out scores into log probabilities."""
    class_count, evidence = targets.shape[1], weights @ targets
    log_priors = np.log((evidence + 0.5) / (evidence + 0.5).sum())
    # Platt's softened targets: separating a handful of surgeons perfectly does not justify certainty.
    own_evidence = (targets @ evidence)[:, None]
    softened = (targets * own_evidence + 1) / (own_evidence + class_count)

    def gradient(slope: float) -> float:
        return weights @ ((special.softmax(slope * scores + log_priors, axis=1) - softened) * scores).sum(
            axis=1
        )

    # The floor keeps the order of cases when the inner folds find nothing.
    low, high = 0.01, 500.0
    if gradient(low) >= 0:
        return low, log_priors
    return high if gradient(high) <= 0 else optimize.brentq(gradient, low, high, xtol=1e-4), log_priors
