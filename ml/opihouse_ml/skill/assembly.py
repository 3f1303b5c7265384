"""Assembles a run's cohort from the warehouse, noting every choice and omission."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse_ml.gate import held_note, like_rates
from opihouse_ml.skill.cohort import Cohort, Feature, check_trainable, columns_of, feature_names, first_few
from opihouse_ml.skill.features import Cases, available_features, input_rows, read_cases
from opihouse_ml.skill.labels import Label, encode, read_label
from opihouse_ml.skill.options import Options
from opihouse_ml.skill.protocol import feature_sets_used
from opihouse_ml.skill.scope import Scope, choose_scope, unknown


@dataclass(frozen=True)
class TrainingData:
    cohort: Cohort
    scope: Scope
    label: str
    linear_set: str
    forest_set: str
    notes: list[str]
    inputs: list[Row]
    rate_hz: float | None  # Of its cases, if any of the headline's features depends on it.


def assemble(warehouse: DuckDBPyConnection, options: Options) -> TrainingData:
    label = read_label(warehouse, options)
    if label.step and not options.steps:
        options = replace(options, steps=[label.step])
    scope, notes = choose_scope(warehouse, list(label.text_of_case), options)
    features = available_features(warehouse, scope, options.opis)
    feature_sets = dict(
        warehouse.execute("select feature_set, list(metric) from dim_feature_sets group by 1").fetchall()
    )
    chosen = choose_features(options.features, features, feature_sets)
    forest_set = chosen if options.features or options.opis else "paper25"
    # A hold on a feature that no model reads is no reason to lose a case.
    used = feature_sets_used(chosen, forest_set, full=options.full)
    features = [
        features[c] for c in np.unique(np.hstack([columns_of(s, features, feature_sets) for s in used]))
    ]
    is_chosen = np.isin(np.arange(len(features)), columns_of(chosen, features, feature_sets))

    cases = read_cases(warehouse, scope, features)
    rows, columns, omissions = usable(cases, features, is_chosen, label, options)
    notes += omissions
    if not (columns & is_chosen).any():
        asked = ", ".join(options.features or ["of the profile"])
        raise OpihouseError(
            f"No case has any usable features {asked} in {scope}. {' '.join(omissions)}".strip()
        )
    if not rows.any():
        raise OpihouseError(f"No case of {scope} is left to train on. {' '.join(notes)}")
    rate_hz = np.fmax.reduce(cases.rates_hz[rows][:, columns & is_chosen], axis=None)
    cases, features = cases.take(rows, columns), list(itertools.compress(features, columns))

    texts = [label.text_of_case[case_id] for case_id in cases.case_ids]
    labels, classes = encode(texts, label.name, options, label.reference_groups)
    cohort = Cohort(
        cases.case_ids,
        cases.surgeons.astype(str),
        labels,
        classes,
        cases.values,
        features,
        feature_sets,
        by_dominant_hand=bool(cases.is_left_handed.any()),
    )
    try:
        check_trainable(cohort, label.name, str(scope))
    except OpihouseError as error:
        raise OpihouseError(" ".join([str(error), *omissions])) from None
    inputs = input_rows(cases, scope, features)
    inputs += [
        {"case_id": case_id, "source": label.source, "name": label.name, "text": text}
        for case_id, text in zip(cases.case_ids, texts, strict=True)
    ]
    notes += hand_notes(cases)
    known_hz = None if np.isnan(rate_hz) else float(rate_hz)
    return TrainingData(cohort, scope, label.name, chosen, forest_set, notes, inputs, known_hz)


def usable(
    cases: Cases, features: list[Feature], is_chosen: np.ndarray, label: Label, options: Options
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Which cases and which features to train on, and notes on the others."""
    rows, notes = np.full(len(cases.case_ids), True), []

    def leave_out(lack: str, has: np.ndarray) -> None:
        if len(lost := cases.case_ids[rows & ~has]):
            notes.append(f"Left out cases {lack}: {first_few(lost.tolist())}.")
        rows[~has] = False

    wanted = f"{'a chosen class of ' if options.classes else ''}{label.name}"
    leave_out(f"without {wanted}", np.isin(cases.case_ids, list(label.text_of_case)))
    leave_out("without a surgeon", np.array([surgeon is not None for surgeon in cases.surgeons]))
    # Imputing a held value would pass a broken case off as an average one.
    notes += held_note(cases.case_ids[rows & cases.is_held])
    rows &= ~cases.is_held
    if not rows.any():
        return rows, is_chosen, notes

    # A feature that only the cases left out have would count as missing from all the others.
    columns = ~np.isnan(cases.values[rows]).all(axis=0)
    if (columns & is_chosen).any():
        leave_out("that lack half or more of the features", cases.has_enough(columns & is_chosen))
    alike = like_rates(cases.rates_hz[rows], cases.case_ids[rows], feature_names(features, False))
    rows[rows] = alike.rows
    return rows, columns & alike.columns, notes + alike.notes


def choose_features(asked: Sequence[str], features: list[Feature], feature_sets: dict[str, list[str]]) -> str:
    """The name of the set that was asked for. A mixture is added to `feature_sets` as `custom`."""
    known = {"all", *feature_sets, *(feature.metric for feature in features)}
    for name in asked:
        if name not in known:
            raise unknown("feature set or metric", name, known, " in these cases (OPIs need --opis)")
    if not asked or "all" in asked:
        return "all"
    if len(asked) == 1 and asked[0] in feature_sets:
        return asked[0]
    feature_sets["custom"] = [metric for name in asked for metric in feature_sets.get(name, [name])]
    return "custom"


def hand_notes(cases: Cases) -> list[str]:
    if not cases.is_left_handed.any():
        return []
    notes = ["Features are arranged by dominant hand, since some surgeons are left-handed."]
    if unstated := sorted(
        {surgeon for surgeon, hand in zip(cases.surgeons, cases.hands, strict=True) if not hand}
    ):
        notes.append(f"Taken as right-handed, with no dominant_hand stated: {first_few(unstated)}.")
    return notes
