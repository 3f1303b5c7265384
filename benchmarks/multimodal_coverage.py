"""How often the headline's 95% interval covers the truth, on simulated cohorts with one baseline to choose.

The true score of a design is its mean headline over all of the cohorts.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from opihouse.jobs import run_jobs
from opihouse.model_runs import Row
from opihouse_ml.examples import Examples
from opihouse_ml.experiments import Outcome
from opihouse_ml.multimodal.budget import FULL_GRID
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.evaluation import CHOSEN, by_segment, fold_scores, score_rows
from opihouse_ml.multimodal.inputs import Dataset, Features, Inputs, Recordings
from opihouse_ml.multimodal.learners import FEATURES, WindowLearner, WindowModel
from opihouse_ml.multimodal.protocol import TEST_SHARE
from opihouse_ml.splits import surgeon_holdouts

# Participants, classes, and whether a participant's two cases share their label.
DESIGNS = {
    "Three classes of participant, 23 people": (23, 3, True),
    "Two classes of case, 16 people": (16, 2, False),
}
CASES, WINDOWS, FEATURE_COUNT, REPEATS = 2, 4, 20, 10
# A real effect moves this many of the features by one SD for each class.
MOVED_FEATURES = 5
# The interval's constants were set on lower seeds.
FIRST_SEED = 200_000


def headline_auc(people: int, classes: int, is_by_person: bool, effect: float, seed: int) -> Row:
    """Each participant and each case has a style of its own, as strong as the noise between windows."""
    random = np.random.default_rng(seed)
    window = np.arange(people * CASES * WINDOWS)
    case, person = window // WINDOWS, window // (CASES * WINDOWS)
    values = np.sum(
        [random.normal(size=(unit[-1] + 1, FEATURE_COUNT))[unit] for unit in (person, case, window)], 0
    )
    labelled = person if is_by_person else case
    labels = random.permutation(np.arange(labelled[-1] + 1) % classes)[labelled]
    values[:, :MOVED_FEATURES] += effect * labels[:, None]

    windows = pd.DataFrame({"case_id": case, "surgeon_id": person, "step": "", "start_s": 0, "stop_s": 1})
    cohort = Examples(case, person, labels, list("abc"[:classes]))
    dataset = Dataset(Recordings({}, windows, {}, {}, windows[[]]), Inputs("simulated", 5, 1))
    dataset.summaries = Features(values, [()] * FEATURE_COUNT)
    validation = surgeon_holdouts(person, labels, TEST_SHARE, REPEATS, seed)
    with tempfile.TemporaryDirectory() as folder:
        learner = WindowLearner(
            WindowModel(FEATURES, dataset), cohort, seed, FULL_GRID, Checkpoints(Path(folder))
        )
        fits = [learner(fold, number) for number, fold in enumerate(validation.folds)]
    outcome = by_segment(windows, Outcome(CHOSEN, CHOSEN, validation, cohort, fits))
    rows = score_rows(outcome, [fold_scores(outcome.examples, fit) for fit in outcome.fits])
    return next(row for row in rows if row["metric"] == "auc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    count = parser.parse_args().cohorts
    print("| Label | Effect | Mean AUC | SD | Covered |\n|---|---|---|---|---|")
    for number, (name, design) in enumerate(DESIGNS.items()):
        for effect in (0, 1):
            first = FIRST_SEED + (2 * number + effect) * count
            jobs = run_jobs(partial(headline_auc, *design, effect), range(first, first + count))
            values, lows, highs = pd.DataFrame(jobs)[["value", "ci_low", "ci_high"]].to_numpy().T
            covered = np.mean((lows <= values.mean()) & (values.mean() <= highs))
            cells = f"{values.mean():.2f} | {values.std():.2f} | {covered:.1%}"
            print(f"| {name} | {'Real' if effect else 'None'} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
