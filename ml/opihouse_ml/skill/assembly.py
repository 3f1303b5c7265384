"""Assembles a run's cohort from the warehouse, noting every choice and omission."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse_ml.skill.cohort import Cohort, Feature, check_trainable, first_few
from opihouse_ml.skill.features import Cases, available_features, input_rows, read_cases
from opihouse_ml.skill.labels import encode, read_label
from opihouse_ml.skill.options import Options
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

    cases = read_cases(warehouse, scope, features)
    is_labelled = np.isin(cases.case_ids, list(label.text_of_case))
    # A feature that only unlabelled cases have would count as missing from all the others.
    defined = np.flatnonzero(~np.isnan(cases.values[is_labelled]).all(axis=0))
    cases, features = cases.take(slice(None), defined), [features[column] for column in defined]
    cohort = Cohort(cases.case_ids, cases.surgeons, np.empty(0), [], cases.values, features, feature_sets)
    if not len(cohort.columns(chosen)):
        raise OpihouseError(f"No case has any of the features {', '.join(options.features)} in {scope}.")

    kept = np.full(len(is_labelled), True)
    needs = {
        f"without {'a chosen class of ' if options.classes else ''}{label.name}": is_labelled,
        "without a surgeon": np.array([surgeon is not None for surgeon in cases.surgeons]),
        "that lack half or more of the features": cases.has_enough(cohort.columns(chosen)),
    }
    for lack, has in needs.items():
        if len(lost := cases.case_ids[kept & ~has]):
            notes.append(f"Left out cases {lack}: {first_few(lost.tolist())}.")
        kept &= has
    cases = cases.take(kept)
    if not len(cases.case_ids):
        raise OpihouseError(f"No case of {scope} is left to train on. {' '.join(notes)}")

    texts = [label.text_of_case[case_id] for case_id in cases.case_ids]
    labels, classes = encode(texts, label.name, options)
    cohort = replace(
        cohort,
        case_ids=cases.case_ids,
        surgeons=cases.surgeons.astype(str),
        labels=labels,
        classes=classes,
        values=cases.values,
        by_dominant_hand=bool(cases.is_left_handed.any()),
    )
    check_trainable(cohort, label.name, str(scope))
    inputs = input_rows(cases, scope, features)
    inputs += [
        {"case_id": case_id, "source": label.source, "name": label.name, "text": text}
        for case_id, text in zip(cases.case_ids, texts, strict=True)
    ]
    forest_set = chosen if options.features or options.opis else "paper25"
    return TrainingData(cohort, scope, label.name, chosen, forest_set, notes + hand_notes(cases), inputs)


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
