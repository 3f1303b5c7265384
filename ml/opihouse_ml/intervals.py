"""The 95% interval of an AUC or a rank correlation that was cross-validated over surgeons.

Resampling the surgeons would keep the models fixed, and so miss up to half of the variance: a chance likeness
of two surgeons counts twice, since each trains the model that scores the other. So the variance comes from
the design. The constants were set on simulated cohorts, and the coverage benchmarks check them on others.
"""

import numpy as np
from scipy import special

# A cross-validated score's variance over a fixed model's, where there is nothing to learn.
PAIRS_FACTOR = 2.05
HOLDOUTS_FACTOR = 1.8  # Repeated splits train on fewer of the others, and average over them.
# Each factor is smaller in a small cohort, as if it had this many more cases.
EXTRA_CASES = 1.5
# The variance falls as this power of 1 - correlation ** 2.
STRENGTH_POWER = 1.5
# The variance of a mean AUC over k classes falls as this power of k - 1.
CLASSES_POWER = 1.2
CORRELATIONS = np.linspace(-1, 1, 2001)[1:-1]


def effective_cases(predicted: np.ndarray, true: np.ndarray, surgeons: np.ndarray) -> float:
    """How many independent cases these are worth, given each one's centred ranks (Kish's design effect).

    A surgeon's cases count as one if both ranks are alike within surgeons, and in full if either is not.
    """
    _, codes, counts = np.unique(surgeons, return_inverse=True, return_counts=True)
    pairs = counts @ (counts - 1)

    def likeness(ranks: np.ndarray) -> float:
        if not pairs or not ranks.any():
            return 1.0
        within = np.square(np.bincount(codes, ranks)).sum() - ranks @ ranks
        return float(np.clip(within / pairs / np.mean(np.square(ranks)), 0, 1))

    return float(len(codes) / (1 + pairs / len(codes) * likeness(predicted) * likeness(true)))


def score_interval(
    score: float, cases: float, factor: float, classes: np.ndarray | None = None
) -> tuple[float, float]:
    """The true scores under which this one is in the middle 95% of a beta distribution.

    `cases` is from `effective_cases`. Given each case's class code, `score` is the mean AUC of each class
    against the rest; otherwise it is Spearman's correlation. Even a perfect score shows doubt.
    """
    if not np.isfinite(score):
        return np.nan, np.nan
    chance_variance = factor / (cases + EXTRA_CASES)
    if classes is not None:
        # Mann and Whitney's variance, of 2 AUC - 1.
        shares = np.unique(classes, return_counts=True)[1] / len(classes)
        chance_variance *= np.mean(1 / (3 * shares * (1 - shares))) / (len(shares) - 1) ** CLASSES_POWER
    chance_variance = min(chance_variance, 2 / 3)
    concentration = 1 / (chance_variance * (1 - CORRELATIONS**2) ** (STRENGTH_POWER - 1)) - 1
    means, share = (CORRELATIONS + 1) / 2, score if classes is not None else (score + 1) / 2
    # A beta distribution never gives 0 or 1, which a few surgeons reach by luck.
    inside = np.clip(share, chance_variance / 8, 1 - chance_variance / 8)
    below = special.betainc(means * concentration, (1 - means) * concentration, inside)
    plausible = np.append(means[(below > 0.025) & (below < 0.975)], share)
    low, high = float(plausible.min()), float(plausible.max())
    return (low, high) if classes is not None else (2 * low - 1, 2 * high - 1)
