"""Seeded cohorts of feature values, for testing the statistics without a warehouse."""

import numpy as np

from opihouse_ml.case_values import Feature
from opihouse_ml.skill.feature_table import FeatureTable

METRICS = ["duration_s", "left_peak_density_per_s", "left_jerk_mean_mm_s3", *(f"style_{n}" for n in range(9))]
FEATURE_SETS = {
    "all": METRICS,
    "duration": ["duration_s"],
    "economy": ["duration_s"],
    "jerk": ["left_jerk_mean_mm_s3"],
    "peak_density": ["left_peak_density_per_s"],
    "paper3": METRICS[:3],
}


def simulated_cohort(
    seed,
    *,
    effect=0.0,
    duration_effect=0.0,
    class_count=2,
    surgeons=10,
    cases=4,
    noise=0.3,
    shared=0.0,
    by_case=False,
):
    """Each surgeon has a style of SD 1, around which cases vary by `noise`, and one label unless `by_case`.

    `effect` moves peak density and `duration_effect` duration, in SDs of style per level of the label.
    `cases` is one count, or one for each surgeon. `shared` is the correlation between the features.
    """
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(surgeons), cases)
    levels = (np.arange(surgeons) % class_count if class_count else random.normal(size=surgeons))[codes]
    values = random.normal(size=(surgeons, len(METRICS)))[codes] + random.normal(
        0, noise, (len(codes), len(METRICS))
    )
    values = values @ np.linalg.cholesky(shared + (1 - shared) * np.eye(len(METRICS))).T
    if by_case:
        levels = random.permutation(levels) if class_count else levels + random.normal(size=len(codes))
    values[:, :2] += np.outer(levels, [duration_effect, effect])
    return FeatureTable(
        case_ids=np.array([f"case{n}" for n in range(len(codes))]),
        surgeons=np.array([f"surgeon{code:02}" for code in codes]),
        labels=levels if class_count else 20 + 4 * levels + random.normal(0, 0.5, len(codes)),
        classes=["novice", "intermediate", "expert"][:class_count],
        values=np.exp(0.3 * values),
        features=[Feature("paper", "suturing", metric) for metric in METRICS],
        names=METRICS,
        feature_sets=FEATURE_SETS,
    )
