"""How often the skill models' 95% intervals cover the truth, on simulated cohorts.

The true score of a design is its mean headline over all of the cohorts.
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np

from opihouse.jobs import run_jobs
from opihouse_ml.experiments import Outcome
from opihouse_ml.skill.feature_table import FeatureTable
from opihouse_ml.skill.learners import fit_headline
from opihouse_ml.skill.protocol import plan
from opihouse_ml.skill.scoring import rating_reach
from opihouse_ml.skill.training import rating_error
from tests.skill.cohorts import simulated_cohort

Design = dict[str, Any]

NOISY = {"noise": 1, "shared": 0.5}
UNEVEN = [2, 9, 3, 5, 4, 6, 2, 3, 7, 4, 8, 3]
# Each design, and its real effect on duration and on one other feature.
DESIGNS: dict[str, tuple[Design, float]] = {
    "Two classes, 8 surgeons": ({"surgeons": 8}, 1.5),
    "Two classes, 16 surgeons": ({"surgeons": 16}, 1.2),
    "Three classes, 12 surgeons with 2 to 9 cases": (
        {"class_count": 3, "surgeons": 12, "cases": UNEVEN} | NOISY,
        1.2,
    ),
    "Two classes of case, 10 surgeons": ({"surgeons": 10, "cases": 6, "noise": 1, "by_case": True}, 1),
    "A rating, 8 surgeons": ({"class_count": 0, "surgeons": 8}, 0.8),
    "A rating, 24 surgeons": ({"class_count": 0, "surgeons": 24} | NOISY, 0.6),
}
# The intervals' constants were set on lower seeds.
FIRST_SEED = 300_000
NEW_SURGEONS = 20


def fitted(cohort: FeatureTable, place: int, seed: int) -> Outcome:
    """The headline model with two surgeons out (0), or with one (1)."""
    model, features, validation, learner = plan(cohort, "all", "all", full=False, repeats=1, seed=seed)[place]
    fits = [learner(fold, number) for number, fold in enumerate(validation.folds)]
    return Outcome(model, features, validation, cohort, fits)


def headline(job: tuple[Design, int]) -> tuple[float, ...]:
    design, seed = job
    cohort = simulated_cohort(seed, **design)
    scorer = fitted(cohort, 0, seed).scorer
    return scorer.lead(), *scorer.interval()


def ratings_covered(job: tuple[Design, int]) -> float:
    """The share of new surgeons' ratings that lie in the interval that `opihouse score` gives."""
    design, seed = job
    everyone = simulated_cohort(seed, **design | {"surgeons": design["surgeons"] + NEW_SURGEONS})
    is_known = everyone.surgeons < np.unique(everyone.surgeons)[design["surgeons"]]
    by_case = ("case_ids", "surgeons", "labels", "values")
    cohort = replace(everyone, **{name: getattr(everyone, name)[is_known] for name in by_case})
    model = fit_headline(cohort, cohort.columns("all"), np.arange(is_known.sum()), seed)
    errors = model.predict(everyone.values[~is_known])[:, 0] - everyone.labels[~is_known]
    reach = rating_reach(rating_error(fitted(cohort, 1, seed)), cohort.surgeon_count)
    return float(np.mean(np.abs(errors) <= reach))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=400)
    count = parser.parse_args().cohorts
    print(
        "| Label | Effect | Mean headline | SD | Covered | New ratings covered |\n|---|---|---|---|---|---|"
    )
    for number, (name, (design, size)) in enumerate(DESIGNS.items()):
        for effect in (0, size):
            first = FIRST_SEED + (2 * number + bool(effect)) * count
            effects = {"effect": effect, "duration_effect": effect}
            jobs = [(design | effects, seed) for seed in range(first, first + count)]
            values, lows, highs = np.transpose(list(run_jobs(headline, jobs)))
            covered = np.mean((lows <= values.mean()) & (values.mean() <= highs))
            is_rating = design.get("class_count") == 0
            rated = f"{np.mean(list(run_jobs(ratings_covered, jobs))):.1%}" if is_rating else ""
            cells = f"{values.mean():.2f} | {values.std():.2f} | {covered:.1%} | {rated}"
            print(f"| {name} | {'Real' if effect else 'None'} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
