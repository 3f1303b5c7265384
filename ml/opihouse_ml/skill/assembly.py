"""Assembles a run's cohort from the warehouse, noting every choice and omission."""

from dataclasses import dataclass, replace

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse_ml.case_values import CaseValues, read_case_values
from opihouse_ml.gate import choose_like_rates, held_note
from opihouse_ml.labels import Label, read_label
from opihouse_ml.phrases import first_few
from opihouse_ml.run_inputs import InputKey, input_rows
from opihouse_ml.skill.feature_choice import choose_features
from opihouse_ml.skill.feature_table import FeatureTable, check_trainable
from opihouse_ml.skill.options import SkillOptions
from opihouse_ml.skill.saved import profile_settings
from opihouse_ml.skill.training_scope import TrainingScope, choose_scope


@dataclass(frozen=True)
class TrainingData:
    cohort: FeatureTable
    scope: TrainingScope
    profile_settings: str
    label: str
    linear_set: str
    forest_set: str
    notes: list[str]
    inputs: list[Row]
    rate_hz: float | None  # Of its cases, if any of the headline's features depends on it.
    by_dominant_hand: bool


def assemble(warehouse: DuckDBPyConnection, options: SkillOptions) -> TrainingData:
    label = read_label(warehouse, options.label, options.classes)
    if label.step and not options.steps:
        options = replace(options, steps=[label.step])
    scope, notes = choose_scope(warehouse, list(label.text_of_case), options)
    features, feature_sets, chosen, forest_set, omissions = choose_features(warehouse, scope, label, options)
    is_chosen = np.array([feature.metric in feature_sets[chosen] for feature in features], bool)
    cases = read_case_values(warehouse, scope.case_ids(warehouse), features)
    recorded = warehouse.execute("select case_id from fct_segments where step = 'whole_recording'").df()
    rows, columns = _usable(cases, is_chosen, label, recorded["case_id"].tolist(), omissions)
    notes += omissions
    if not (columns & is_chosen).any():
        asked = ", ".join(options.features or ["of the profile"])
        raise OpihouseError(
            f"No case has any usable features {asked} in {scope}. {' '.join(omissions)}".strip()
        )
    if not rows.any():
        raise OpihouseError(f"No case of {scope} is left to train on. {' '.join(notes)}")
    rate_hz, cases = cases.take(rows, columns & is_chosen).rate_hz, cases.take(rows, columns)

    by_hand = bool(cases.is_left_handed.any())
    cohort = FeatureTable(
        cases.case_ids,
        cases.surgeons.astype(str),
        *label.encode(cases.case_ids, options.task),
        cases.values,
        cases.features,
        cases.names(by_hand),
        feature_sets,
    )
    try:
        check_trainable(cohort, label.name, str(scope))
    except OpihouseError as error:
        raise OpihouseError(" ".join([str(error), *omissions])) from None
    keys = [*map(label.input_key, cases.case_ids), *cases.input_keys()]
    keys += [
        InputKey(case, "dim_cases", name) for case in cases.case_ids for name in ("surgeon_id", "procedure")
    ]
    inputs = input_rows(warehouse, keys)
    notes += cases.hand_notes()
    settings = profile_settings(warehouse, scope.profile)
    return TrainingData(
        cohort, scope, settings, label.name, chosen, forest_set, notes, inputs, rate_hz, by_hand
    )


def _usable(
    cases: CaseValues, is_chosen: np.ndarray, label: Label, recorded: list[str], notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which cases and which features to train on. The others are added to `notes`."""
    rows = np.full(len(cases.case_ids), True)

    def leave_out(lack: str, has: np.ndarray) -> None:
        if len(lost := cases.case_ids[rows & ~has]):
            notes.append(f"Left out cases {lack}: {first_few(lost.tolist())}.")
        rows[~has] = False

    wanted = f"{'a chosen class of ' if label.chosen_classes else ''}{label.name}"
    leave_out(f"without {wanted}", np.isin(cases.case_ids, list(label.text_of_case)))
    leave_out("without a surgeon", np.array([surgeon is not None for surgeon in cases.surgeons]))
    # Imputing a held value would pass a broken case off as an average one.
    notes += held_note(cases.case_ids[rows & cases.is_held])
    rows &= ~cases.is_held
    if not rows.any():
        return rows, is_chosen

    # A feature that only the cases left out have would count as missing from all the others.
    columns = ~np.isnan(cases.values[rows]).all(axis=0)
    if (columns & is_chosen).any():
        has_enough = cases.take(slice(None), columns & is_chosen).has_enough()
        leave_out("that lack half or more of the features", has_enough)
    # A run counts such a case as deleted.
    leave_out("without a recording", np.isin(cases.case_ids, recorded))
    alike = choose_like_rates(cases.rates_hz[rows], cases.case_ids[rows], cases.names(False))
    rows[rows] = alike.rows
    notes += alike.notes
    return rows, columns & alike.columns
