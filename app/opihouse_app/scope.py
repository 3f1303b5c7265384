"""The controls for procedure, step and profile, which are never pooled unasked."""

from collections.abc import Sequence
from typing import NamedTuple

from streamlit.delta_generator import DeltaGenerator

from opihouse_app import choices, wording
from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse, distinct, having

ANY_PROCEDURE = "*"
NO_METRICS = (
    "No case has metrics yet. Put a recording in `kinematics/` for each case in `cases.csv`, then run "
    "`opihouse build`. The Data page says why any was left out or held."
)
PROFILE_HINT = "Motion metrics change with the sampling rate, so each profile is analysed by itself."


class Scope(NamedTuple):
    procedure: str | None
    step: str
    profile: str


def choose(
    warehouse: Warehouse,
    strata: list[Row],
    columns: Sequence[DeltaGenerator],
    *,
    any_procedure: bool = False,
    resets: Sequence[str] = (),
) -> Scope:
    """A control in each of the first three columns, offering only what `strata` has."""
    procedures = distinct(strata, "procedure")
    with columns[0]:
        procedure = choices.one(
            "Procedure",
            "procedure",
            procedures + [ANY_PROCEDURE] * (any_procedure and len(procedures) > 1),
            lambda name: "Set in each cohort" if name == ANY_PROCEDURE else wording.words(name),
            resets=resets,
        )
    if procedure != ANY_PROCEDURE:
        strata = having(strata, procedure=procedure)
    with columns[1]:
        shared = catalogue.ACTIVE if procedure == ANY_PROCEDURE else None
        step = choices.one("Step", "step", distinct(strata, "step"), wording.words, default=shared)
    with columns[2]:
        profile = choose_profile(warehouse, distinct(having(strata, step=step), "profile"))
    return Scope(procedure, step, profile)


def choose_profile(warehouse: Warehouse, profiles: Sequence[str]) -> str:
    labels = catalogue.profile_labels(warehouse)
    return choices.one("Measures", "profile", profiles, labels.__getitem__, hint=PROFILE_HINT)


def choose_metric(warehouse: Warehouse, names: Sequence[str], default: str | None = None) -> Row:
    """A row of the catalogue."""
    metrics = catalogue.metrics(warehouse)
    ordered = sorted(names, key=lambda name: metrics[name]["label"])
    return metrics[
        choices.one("Metric", "metric", ordered, lambda name: metrics[name]["label"], default=default)
    ]
