"""Erases one case from a study: its files and rows, and everything that was derived from them."""

from collections.abc import Callable
from contextlib import ExitStack

from filelock import FileLock

from opihouse.building.state import lock_state
from opihouse.erasing import runs, warehouses, whole_files
from opihouse.erasing.plan import ErasurePlan, Removal
from opihouse.erasing.rows import case_ids, plan_rows
from opihouse.errors import OpihouseError
from opihouse.importers.framework.fingerprints import ERASED, OLD_LEDGER, Fingerprints, of_case
from opihouse.privacy import keep_private
from opihouse.readers.names import did_you_mean, quoted
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables.table_files import open_tables
from opihouse.study import IMPORTS_FOLDER, Study


def plan_erasure(study: Study, case_id: str) -> ErasurePlan:
    """Changes nothing. Raises if the case is nowhere, or if some part of it could not be removed safely."""
    settings = read_settings(study)
    tables = open_tables(study, "cases", settings.tables).tables
    listed = {each for table in tables for each in case_ids(table) if each}
    plan = ErasurePlan(study, case_id, listed - {case_id})
    runs.plan_runs(plan)
    warehouses.plan_copies(plan)
    whole_files.plan_recordings(plan, settings)
    plan_rows(plan, settings.tables)
    if not warehouses.is_in_warehouse(plan) and not plan.removals:
        raise OpihouseError(
            f"The study has no case {quoted(case_id)}. {did_you_mean(case_id, listed)}".strip()
        )
    # The rest goes first: while any of the above is left, an erasure that was cut short can be run again.
    last, plan.removals = plan.removals, []
    _plan_fingerprint(plan)
    runs.plan_unfinished_runs(plan)
    whole_files.plan_cards(plan)
    warehouses.plan_warehouse(plan)
    plan.removals += last
    return plan


def _plan_fingerprint(plan: ErasurePlan) -> None:
    """The source of an import still has the case, and would bring it back."""
    root = plan.study.root
    if (root / OLD_LEDGER).exists():
        plan.left.append(f"{OLD_LEDGER}: it holds only fingerprints of what was imported.")
    elif not (root / IMPORTS_FOLDER).is_dir():
        return
    erased = Fingerprints(plan.study, ERASED)
    erased.held.add(of_case(plan.case_id))

    def write() -> None:
        (root / IMPORTS_FOLDER).mkdir(exist_ok=True)
        keep_private(plan.study, root / erased.write(root))

    plan.removals.append(
        Removal(f"The case from later imports, by a fingerprint of its id in {ERASED}", write)
    )


def erase(approved: ErasurePlan, on_removed: Callable[[str], object]) -> None:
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
