"""The controls for procedure, step and profile, which are never pooled unasked, and for a metric."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from streamlit.delta_generator import DeltaGenerator

from opihouse_app import choices, wording
from opihouse_app.queries import catalogue
from opihouse_app.queries.catalogue import ANY_PROCEDURE
from opihouse_app.warehouse import Row, Warehouse, distinct

NO_METRICS = (
    "No case has metrics yet. Put a recording in `kinematics/` for each case in `cases.csv`, then run "
    "`opihouse build`. The Data page says why any was left out or held."
)
PROFILE_HINT = (
    "Motion metrics change with the sampling rate, so each profile is analysed by itself. Only this step's "
    "measures are listed: a whole case's ratings and columns are under the step Whole case."
)


class Stratum(NamedTuple):
    procedure: str | None
    step: str
    profile: str


def choose_stratum(
    warehouse: Warehouse, strata: list[Row], columns: Sequence[DeltaGenerator], *, any_procedure: bool = False
) -> Stratum:
    """A control in each of the first three columns, offering only what `strata` has."""
    if any_procedure and len(distinct(strata, "procedure")) > 1:
        strata = strata + [row | {"procedure": ANY_PROCEDURE} for row in strata]
    strata = choices.narrow(strata, "Procedure", "procedure", _procedure_label, at=columns[0])
    shared = catalogue.ACTIVE if strata[0]["procedure"] == ANY_PROCEDURE else None
    strata = choices.narrow(strata, "Step", "step", default=shared, at=columns[1])
    chosen = choose_profile(warehouse, strata, columns[2])
    return Stratum(chosen["procedure"], chosen["step"], chosen["profile"])


def _procedure_label(row: Row) -> str:
    return "Set in each cohort" if row["procedure"] == ANY_PROCEDURE else wording.words(row["procedure"])


def choose_profile(warehouse: Warehouse, rows: list[Row], at: DeltaGenerator) -> Row:
    """The first row of the chosen profile."""
    labels = catalogue.profile_labels(warehouse)
    return choices.narrow(
        rows, "Measures", "profile", lambda row: labels[row["profile"]], hint=PROFILE_HINT, at=at
    )[0]


def choose_metric(
    warehouse: Warehouse, rows: list[Row], label: str = "Metric", name: str = "metric", **control: Any
) -> Row:
    """The row whose column `name` has the chosen metric, with that metric's entry in the catalogue."""
    metrics = catalogue.metrics(warehouse)
    described = sorted((metrics[row[name]] | row for row in rows), key=lambda row: row["label"])
    return choices.narrow(described, label, name, lambda row: row["label"], **control)[0]
