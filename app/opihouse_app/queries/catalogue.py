"""What the study has to choose from: metrics, surgeons, procedures, steps and profiles."""

import json
from collections import Counter
from functools import lru_cache
from typing import Any

from opihouse_app import wording
from opihouse_app.warehouse import Row, Warehouse, distinct

WHOLE, ACTIVE = "whole_recording", "active"
ANY_PROCEDURE = "*"
OPI_PROFILE = "as_recorded"
# The profiles of the metrics that do not come from the robot's log.
OTHER_PROFILES = {"ratings": "Ratings", "eeg": "EEG", "gaze": "Gaze"}
# The kinds of metric that a user names and labels.
OWN_KINDS = ("own", "case_column", "outcome")


@lru_cache(maxsize=1)
def metrics(warehouse: Warehouse) -> dict[str, Row]:
    """The catalogue by name. A user's metric is told by its name from any other with the same label."""
    rows = warehouse.rows("from dim_metrics order by kind, label")
    uses = Counter(row["label"].strip().casefold() for row in rows)
    found = {}
    for row in rows:
        label, unit = row["label"].strip() or wording.words(row["name"]), row["unit"]
        if row["kind"] not in OWN_KINDS:
            unit = unit and _typeset(unit)
        elif uses[row["label"].strip().casefold()] > 1:
            label = f"{label} [{row['name']}]"
        found[row["name"]] = row | {"label": label, "unit": unit}
    return found


def _typeset(unit: str) -> str:
    return unit.replace("^2", "²").replace("^3", "³").replace("s^-1/2", "1/√s")


def metric_label(warehouse: Warehouse, name: str) -> str:
    return metrics(warehouse)[name]["label"]


def feature_label(warehouse: Warehouse, feature: str) -> str:
    """A model's input, which may be a metric of the dominant or the other hand, or no metric at all."""
    known = metrics(warehouse)
    if feature in known:
        return known[feature]["label"]
    side, _, rest = feature.partition("_")
    left = known.get(f"left_{rest}")
    # A user's label need not say which hand it is of.
    if side in ("dominant", "nondominant") and left and left["kind"] not in OWN_KINDS:
        return left["label"].replace("left", side.replace("non", "non-"))
    return feature


def settings(warehouse: Warehouse) -> dict[str, Any]:
    return json.loads(warehouse.column("select settings from dim_study")[0])


@lru_cache(maxsize=1)
def surgeon_positions(warehouse: Warehouse) -> dict[str, int]:
    surgeons = warehouse.column("select surgeon_id from dim_surgeons order by all")
    return {surgeon: position for position, surgeon in enumerate(surgeons)}


@lru_cache(maxsize=1)
def profile_labels(warehouse: Warehouse) -> dict[str, str]:
    profiles = warehouse.rows("from dim_profiles order by rate_hz")
    labels = {row["profile"]: f"Hand motion at {row['rate_hz']:g} Hz ({row['profile']})" for row in profiles}
    has_own = any(metric["kind"] in OWN_KINDS for metric in metrics(warehouse).values())
    opis = "OPIs and own metrics" if has_own else "Performance indicators (OPIs)"
    return labels | {OPI_PROFILE: opis} | OTHER_PROFILES


def strata(warehouse: Warehouse, surgeon_id: str | None = None) -> list[Row]:
    """Each procedure, step and profile that has metrics, with the likeliest to be wanted first.

    That is the commonest procedure; its default step; and of the profiles that cover the most cases, the
    finest.
    """
    return warehouse.rows(
        """
        with counted as (
            select procedure, step, profile, count(*) as cases
            from fct_case_metrics_wide
            where $1::varchar is null or surgeon_id = $1
            group by all
        )
        select procedure, step, profile, cases
        from counted
        left join dim_profiles using (profile)
        left join (select procedure as of_procedure, step as default_step from dim_steps where is_default)
            on procedure is not distinct from of_procedure
        order by
            max(cases) over (partition by procedure) desc,
            procedure,
            step != default_step, step != $3, step = $2,
            regexp_replace(step, '[0-9]+$', ''), length(step), step,
            rate_hz is null, cases desc, rate_hz desc, profile
        """,
        surgeon_id,
        WHOLE,
        ACTIVE,
    )


def default_step(warehouse: Warehouse, procedure: str | None, steps: list[str]) -> str:
    """The one of `steps` to open on."""
    wanted = distinct(warehouse.table("dim_steps", procedure=procedure, is_default=True), "step")
    return next(step for step in [*wanted, ACTIVE, WHOLE, *steps] if step in steps)


def case_values(
    warehouse: Warehouse, procedure: str | None, step: str, profile: str, metric: str
) -> list[Row]:
    return warehouse.rows(
        """
        select case_id, surgeon_id, value from fct_case_metrics
        where procedure is not distinct from ? and step = ? and profile = ? and metric = ?
        order by case_id
        """,
        *(procedure, step, profile, metric),
    )


def labelled(warehouse: Warehouse, rows: list[Row], column: str = "metric") -> list[Row]:
    """The rows with their metric's `label` and `unit` in front."""
    known = metrics(warehouse)
    return [{key: known[row[column]][key] for key in ("label", "unit")} | row for row in rows]
