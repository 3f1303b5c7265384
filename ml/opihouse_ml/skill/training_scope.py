"""Chooses the one procedure, the steps and the one profile that a run learns from."""

from collections.abc import Iterable
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse_ml.phrases import unknown
from opihouse_ml.skill.options import SkillOptions

ACTIVE, WHOLE = "active", "whole_recording"


class TrainingScope(NamedTuple):
    procedure: str | None
    steps: tuple[str, ...]
    profile: str

    def __str__(self) -> str:
        procedure = "" if self.procedure is None else f"procedure {self.procedure}, "
        return f"{procedure}step {' + '.join(self.steps)}, profile {self.profile}"

    def case_ids(self, warehouse: DuckDBPyConnection) -> list[str]:
        query = "select case_id from dim_cases where procedure is not distinct from ?"
        return [case_id for (case_id,) in warehouse.execute(query, [self.procedure]).fetchall()]


class Coverage(NamedTuple):
    procedure: str | None
    step: str
    profile: str
    cases: int
    rate_hz: float
    is_default: bool


def choose_scope(
    warehouse: DuckDBPyConnection, case_ids: list[str], options: SkillOptions
) -> tuple[TrainingScope, list[str]]:
    """The scope with the most of these cases, within what was asked for, and notes on what was chosen."""
    query = """
        select metrics.procedure, metrics.step, profile, count(distinct case_id), coalesce(rate_hz, 0),
            coalesce(steps.is_default, false)
        from fct_case_metrics as metrics
        left join dim_profiles using (profile)
        left join dim_steps as steps
            on metrics.procedure is not distinct from steps.procedure and metrics.step = steps.step
        where case_id in (select unnest(?::varchar[]))
        group by all order by all
    """
    covered = [Coverage(*row) for row in warehouse.execute(query, [case_ids]).fetchall()]
    # Other metrics set the scope only where they were asked for and no case has kinematic features.
    found = everything = [row for row in covered if row.rate_hz] or covered * bool(options.features)
    if not found:
        raise OpihouseError(
            f"No case with {options.label!r} has kinematic features. "
            "`fct_holds`, `fct_data_issues` and `fct_feature_exclusions` give the reasons."
        )
    context = f" among the cases that have features and {options.label!r}"
    asked: dict[str, Iterable[str | None]] = {
        "procedure": [options.procedure],
        "step": options.steps,
        "profile": [options.profile],
    }
    for kind, values in asked.items():
        if not (wanted := [value for value in values if value is not None]):
            continue
        known = {getattr(row, kind) for row in found}
        if missing := [name for name in wanted if name not in known]:
            raise unknown(kind, missing[0], known, context)
        found = [row for row in found if getattr(row, kind) in wanted]
        context += f", in {kind} {' + '.join(wanted)}"

    steps = tuple(dict.fromkeys(options.steps))
    scope = with_all_steps(found, steps) if steps else with_best_step(found)
    notes = []
    for kind, chosen in (
        ("procedure", scope.procedure),
        ("step", scope.steps[0]),
        ("profile", scope.profile),
    ):
        rivals = [row for row in everything if kind == "procedure" or row.procedure == scope.procedure]
        others = sorted({getattr(row, kind) for row in rivals} - {chosen, None})
        if others and not any(asked[kind]):
            notes.append(
                f"Chose {kind} {chosen or '(not stated)'}; --{kind} selects another: {', '.join(others)}."
            )
    return scope, notes


def with_best_step(found: list[Coverage]) -> TrainingScope:
    """In the procedure with the most cases, its default step or, if that has no features, the nearest."""
    procedure = max(found, key=lambda row: row.cases).procedure
    own = [row for row in found if row.procedure == procedure]
    best = max(own, key=lambda row: (row.is_default, row.step == ACTIVE, row.cases, row.step == WHOLE))
    return with_all_steps([row for row in own if row.step == best.step], (best.step,))


def with_all_steps(found: list[Coverage], steps: tuple[str, ...]) -> TrainingScope:
    def merit(candidate: Coverage) -> tuple[float, ...]:
        alike = [
            row.cases
            for row in found
            if (row.procedure, row.profile) == (candidate.procedure, candidate.profile)
        ]
        return len(alike), min(alike), candidate.rate_hz

    best = max(found, key=merit)
    if merit(best)[0] < len(steps):
        raise OpihouseError(f"No one procedure and profile has features for all of {', '.join(steps)}.")
    return TrainingScope(best.procedure, steps, best.profile)
