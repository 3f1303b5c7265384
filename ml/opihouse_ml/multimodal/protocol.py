"""The paper's protocol: repeated splits of the participants, with all tuning inside each training set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opihouse_ml.multimodal.cohort import Cohort
from opihouse_ml.multimodal.inputs import LOW_DENSITY, Dataset, Inputs
from opihouse_ml.multimodal.learners import COVARIANCE, FEATURES, NETWORK, Learner, Outcome, Split
from opihouse_ml.multimodal.metrics import mean_defined
from opihouse_ml.multimodal.missing import unshared_gaze
from opihouse_ml.multimodal.search import TUNING_FOLDS
from opihouse_ml.splits import Fold, surgeon_holdouts, surgeon_k_fold

TEST_SHARE = 7 / 23
INPUT_NAMES = ("eeg32", "eeg", "gaze", "eeg+gaze")


def make_splits(people: np.ndarray, labels: np.ndarray, repeats: int, seed: int) -> list[Split]:
    """One split for each repeat, then one that holds out nobody, for the model that is saved."""
    everyone = Fold(np.arange(len(people)), np.empty(0, int))
    splits = []
    for repeat, (train, test) in enumerate(
        [*surgeon_holdouts(people, labels, TEST_SHARE, repeats, seed), everyone]
    ):
        split_seed = seed * 1000 + repeat
        inner = surgeon_k_fold(people[train], labels[train], TUNING_FOLDS, split_seed)
        # A tight budget uses only the first folds, which must not always hold the lowest labels.
        order = np.random.default_rng(split_seed).permutation(len(inner))
        splits.append(
            Split([Fold(train[inner[at].train], train[inner[at].test]) for at in order], test, split_seed)
        )
    return splits


def candidate_inputs(cohort: Cohort, window_s: float) -> list[Inputs]:
    """Each set of signals that the cohort has at all."""
    recordings, found = cohort.recordings, []
    ignored: tuple[str, ...] = ()
    if gaze_rates_hz := [row["model_rate_hz"] for row in recordings.gaze.values()]:
        gaze = Inputs("gaze", window_s, min(gaze_rates_hz), gaze=True)
        # A column that only some exports have would tell the model which set-up made them.
        if len((dataset := Dataset(recordings, gaze)).rows) and (ignored := unshared_gaze(dataset)):
            cohort.notes.append(f"Not every gaze recording has these, so none is used: {', '.join(ignored)}.")
        found.append(replace(gaze, ignored=ignored))
    if recordings.eeg:
        unit = Counter(row["model_unit"] for row in recordings.eeg.values()).most_common(1)[0][0]
        rows = [row for row in recordings.eeg.values() if row["model_unit"] == unit]
        # A channel that only some recordings have would tell the model which cap was worn.
        shared = set.intersection(*(set(row["channels"]) for row in rows))
        channels = tuple(channel for channel in rows[0]["channels"] if channel in shared)
        if (most := max(len(row["channels"]) for row in rows)) > len(channels):
            cohort.notes.append(
                f"Only the {len(channels)} EEG channels that all recordings share are used, of {most}."
            )
        if other_units := len(recordings.eeg) - len(rows):
            cohort.notes.append(f"{other_units} EEG recordings are left out: their signal is not in {unit}.")
        if channels:
            eeg = Inputs("eeg", window_s, min(row["model_rate_hz"] for row in rows), channels, unit)
            found += (
                [eeg, replace(eeg, name="eeg+gaze", gaze=True, ignored=ignored)] if gaze_rates_hz else [eeg]
            )
            low = tuple(channel for channel in channels if channel in cohort.low_density_channels)
            if len(channels) > LOW_DENSITY and len(low) >= 0.75 * LOW_DENSITY:
                found.append(replace(eeg, name="eeg32", eeg_channels=low))
    return sorted(found, key=lambda inputs: INPUT_NAMES.index(inputs.name))


def make_learners(
    cohort: Cohort, all_inputs: Sequence[Inputs], splits: list[Split], network: bool
) -> list[Learner]:
    """Every model on every set of inputs that has windows on both sides of every split."""

    def usable(inputs: Inputs) -> list[Dataset]:
        dataset = Dataset(cohort.recordings, inputs)
        parts = [part for split in splits[:-1] for part in (split.test, *(fold.test for fold in split.inner))]
        parts += [fold.test for fold in splits[-1].inner]
        if not all(np.isin(part, dataset.rows).any() for part in parts):
            people = dataset.windows["surgeon_id"].nunique()
            cohort.notes.append(f"{inputs.name} is left out: only {people} participants have such windows.")
            return []
        if len(dataset.rows) < len(cohort.labels):
            cohort.notes.append(
                f"{inputs.name} has {len(dataset.rows):,} of the {len(cohort.labels):,} windows."
            )
        return [dataset]

    datasets = [dataset for inputs in all_inputs for dataset in usable(inputs)]
    learners = [Learner(FEATURES, dataset) for dataset in datasets]
    learners += [Learner(COVARIANCE, dataset) for dataset in datasets if not dataset.inputs.gaze][:1]
    if datasets and len(names := cohort.recordings.kinematics.columns):
        richest = datasets[-1].inputs
        joined = replace(
            richest,
            name=f"{richest.name}+kinematics",
            kinematics=tuple(names),
            profile=cohort.profile,
            kinematics_rate_hz=cohort.kinematics_rate_hz,
        )
        learners += [Learner(FEATURES, dataset) for dataset in usable(joined)]
    return learners + [Learner(NETWORK, dataset) for dataset in datasets if network]


def choose(learners: Sequence[Learner], outcomes: Sequence[Outcome]) -> int:
    """The learner that did best on one repeat's inner folds.

    A network stopped at its best epoch on those same people, and may have had only one fold of them, so it
    must beat the best baseline by a standard error, on its own folds and on all.
    """

    def inner_auc(at: int, folds: int | None = None) -> float:
        return float(np.nan_to_num(mean_defined(outcomes[at].inner_aucs[:folds])))

    baseline = max((at for at, learner in enumerate(learners) if learner.model != NETWORK), key=inner_auc)
    network = max(
        (at for at, learner in enumerate(learners) if learner.model == NETWORK), key=inner_auc, default=None
    )
    if network is None:
        return baseline
    folds, by_fold = len(outcomes[network].inner_aucs), outcomes[baseline].inner_aucs
    spread = np.sqrt(np.nan_to_num(mean_defined(np.square(by_fold - inner_auc(baseline)))))
    bar = max(inner_auc(baseline), inner_auc(baseline, folds)) + spread / np.sqrt(folds)
    return network if inner_auc(network) > bar else baseline
