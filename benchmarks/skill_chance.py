"""Scores the headline on simulated cohorts whose labels have nothing to do with their surgeons' styles."""

import argparse

import numpy as np

from opihouse_ml.cautions import CHANCE
from opihouse_ml.intervals import surgeon_draws
from opihouse_ml.skill import fitting, protocol, tables
from tests.skill.cohorts import simulated_cohort

COHORTS = {"Two classes, 10 surgeons": (2, 10), "A rating, 8 surgeons": (0, 8)}
FIRST_SEED = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().cohorts)
    print("| Label | Chance | Mean | SD | Interval above chance | Below |\n|---|---|---|---|---|---|")
    for name, (class_count, surgeons) in COHORTS.items():
        draws, scores = np.vstack([np.ones(surgeons), surgeon_draws(surgeons, 0)]), []
        for seed in seeds:
            cohort = simulated_cohort(seed, class_count=class_count, surgeons=surgeons)
            headline = protocol.plan(cohort, "all", "all", full=False, repeats=1, seed=seed)[:1]
            score = next(tables.surgeon_scores(cohort, fitting.fit_trials(cohort, headline, seed)[0], draws))
            scores.append([score["value"], score["ci_low"], score["ci_high"]])
        (values, lows, highs), chance = np.transpose(scores), CHANCE[cohort.metric]
        shares = f"{np.mean(lows > chance):.0%} | {np.mean(highs < chance):.0%}"
        print(f"| {name} | {chance} | {values.mean():.2f} | {values.std():.2f} | {shares} |")


if __name__ == "__main__":
    main()
