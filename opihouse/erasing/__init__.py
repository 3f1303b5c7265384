"""Erases one case from a study: its files and rows, and everything that was derived from them."""

from collections.abc import Callable
from contextlib import ExitStack

from filelock import FileLock

from opihouse.building.state import lock_state
from opihouse.erasing import files, runs, warehouses
from opihouse.erasing.plan import Plan
from opihouse.erasing.rows import case_ids, plan_rows
from opihouse.errors import OpihouseError
from opihouse.importers.framework import ledger
from opihouse.privacy import keep_private
from opihouse.readers.names import did_you_mean, quoted
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables.table_files import open_table
from opihouse.study import Study


def plan_erasure(study: Study, case_id: str) -> Plan:
    """Changes nothing. Raises if the case is nowhere, or if some part of it could not be removed safely."""
    settings = read_settings(study)
    listed = set(filter(None, case_ids(open_table(study, "cases", settings.tables))))
    plan = Plan(study, case_id, listed - {case_id})
    runs.plan_runs(plan)
    warehouses.plan_copies(plan)
    files.plan_recordings(plan, settings)
    plan_rows(plan, settings.tables)
    if not warehouses.is_in_warehouse(plan) and not plan.removals:
        raise OpihouseError(
            f"The study has no case {quoted(case_id)}. {did_you_mean(case_id, listed)}".strip()
        )
    # The rest goes first: while any of the above is left, an erasure that was cut short can be run again.
    last, plan.removals = plan.removals, []
    runs.plan_unfinished_runs(plan)
    files.plan_cards(plan)
    warehouses.plan_warehouse(plan)
    plan.removals += last
    if (study.root / ledger.FILE_NAME).exists():
        plan.left.append(
            f"{ledger.FILE_NAME}: it holds only fingerprints, which keep the next import from bringing "
            "the case back. You may delete it."
        )
    return plan


def erase(approved: Plan, on_removed: Callable[[str], object]) -> None:
    """Leaves the study without a warehouse, for a build to make anew."""
    study = approved.study
    with ExitStack() as locks:
        locks.callback(lock_state(study).release)
        locks.enter_context(FileLock(study.state / "import.lock"))
        keep_private(study, study.state)
        # Files may have been saved while the user was reading the plan.
        plan = plan_erasure(study, approved.case_id)
        if plan.removals != approved.removals:
            raise OpihouseError("The study changed meanwhile, so nothing was erased. Run the command again.")
        for removal in plan.removals:
            try:
                removal.carry_out()
            except OSError as error:
                raise OpihouseError(
                    f"The case is not yet erased: {error}. Put that right, and run the command again."
                ) from error
            on_removed(removal.description)
