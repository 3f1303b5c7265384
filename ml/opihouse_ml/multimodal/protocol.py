"""The paper's protocol: repeated splits of the participants, with all tuning inside each training set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opihouse_ml.experiments import Fit
from opihouse_ml.held_out_scores import mean_defined
from opihouse_ml.multimodal.inputs import LOW_DENSITY, Dataset, Inputs
from opihouse_ml.multimodal.labelled_windows import LabelledWindows
from opihouse_ml.multimodal.learners import COVARIANCE, FEATURES, NETWORK, WindowModel, inner_folds
from opihouse_ml.multimodal.missing import unshared_gaze
from opihouse_ml.splits import Fold, Validation

TEST_SHARE = 7 / 23
INPUT_NAMES = ("eeg32", "eeg", "gaze", "eeg+gaze")


def everyone(cohort: LabelledWindows) -> Fold:
    """The fold of the model that is saved, which holds out nobody. It is numbered after the repeats."""
    return Fold(np.arange(len(cohort.labels)), np.empty(0, int))


def candidate_inputs(cohort: LabelledWindows, window_s: float) -> list[Inputs]:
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


def make_models(
    cohort: LabelledWindows, all_inputs: Sequence[Inputs], validation: Validation, seed: int, network: bool
) -> list[WindowModel]:
    """Every model on every set of inputs that has windows on both sides of every split."""
    held_out = [fold.test for fold in validation.folds]
    for number, fold in enumerate([*validation.folds, everyone(cohort)]):
        held_out += [inner.test for inner in inner_folds(cohort, fold, seed, number)]

    def usable(inputs: Inputs) -> list[Dataset]:
        dataset = Dataset(cohort.recordings, inputs)
        if not all(np.isin(part, dataset.rows).any() for part in held_out):
            people = dataset.windows["surgeon_id"].nunique()
            cohort.notes.append(f"{inputs.name} is left out: only {people} participants have such windows.")
            return []
        if len(dataset.rows) < len(cohort.labels):
            cohort.notes.append(
                f"{inputs.name} has {len(dataset.rows):,} of the {len(cohort.labels):,} windows."
            )
        return [dataset]

    datasets = [dataset for inputs in all_inputs for dataset in usable(inputs)]
    models = [WindowModel(FEATURES, dataset) for dataset in datasets]
    models += [WindowModel(COVARIANCE, dataset) for dataset in datasets if not dataset.inputs.gaze][:1]
    if datasets and len(names := cohort.recordings.kinematics.columns):
        richest = datasets[-1].inputs
        joined = replace(
            richest,
            name=f"{richest.name}+kinematics",
            kinematics=tuple(names),
            profile=cohort.profile,
            kinematics_rate_hz=cohort.kinematics_rate_hz,
            by_dominant_hand=True,
        )
        models += [WindowModel(FEATURES, dataset) for dataset in usable(joined)]
    return models + [WindowModel(NETWORK, dataset) for dataset in datasets if network]


def choose(models: Sequence[WindowModel], fits: Sequence[Fit]) -> int:
    """The model that did best on one repeat's inner folds.

    A network stopped at its best epoch on those same people, and may have had only one fold of them, so it
    must beat the best baseline by a standard error, on its own folds and on all.
    """
    aucs = [fit.details["inner_aucs"] for fit in fits]

    def inner_auc(at: int, folds: int | None = None) -> float:
        return float(np.nan_to_num(mean_defined(aucs[at][:folds])))

    networks = [at for at, each in enumerate(models) if each.name == NETWORK]
    baseline = max((at for at in range(len(models)) if at not in networks), key=inner_auc)
    if not networks:
        return baseline
    network = max(networks, key=inner_auc)
    folds = len(aucs[network])
    spread = np.sqrt(np.nan_to_num(mean_defined(np.square(aucs[baseline] - inner_auc(baseline)))))
    bar = max(inner_auc(baseline), inner_auc(baseline, folds)) + spread / np.sqrt(folds)
    return network if inner_auc(network) > bar else baseline
