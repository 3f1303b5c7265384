"""Erase a case for good: its recordings, its rows, and what was derived from them. It asks first."""

import sys
from argparse import ArgumentParser, Namespace

from opihouse.api import build
from opihouse.errors import OpihouseError
from opihouse.study import Study

COMMAND = "erase"
ELSEWHERE = "Backups, exports and copies outside the study's folder, and freed blocks of the disk."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder")
    parser.add_argument("case", metavar="CASE_ID", help="as the cases table spells it")
    parser.add_argument("--yes", action="store_true", help="erase without asking")


def run(arguments: Namespace) -> None:
    from opihouse.erasing import erase, plan_erasure
    from opihouse.erasing.mentions import remaining_mentions

    study = Study.at(arguments.study)
    try:
        plan = plan_erasure(study, arguments.case)
    except OpihouseError as error:
        raise OpihouseError(f"{error} Nothing was erased.") from error
    if not arguments.yes:
        _print_list(f"Erasing {plan.case_id} would remove:", [each.description for each in plan.removals])
        _print_list("It would leave:", [*plan.left, ELSEWHERE])
        _confirm(plan.case_id)
    print("Removed:")
    erase(plan, lambda description: print(f"  {description}", flush=True))
    try:
        build(study.root, quiet=True)
    except OpihouseError as error:
        raise OpihouseError(
            f"The case is erased, but there is no warehouse until a build succeeds. {error}"
        ) from error
    finally:
        _print_list("Not removed:", [*plan.left, *remaining_mentions(plan), ELSEWHERE])
    print(f"The warehouse was built again without {plan.case_id}.")


def _confirm(case_id: str) -> None:
    if not sys.stdin.isatty():
        raise OpihouseError("Nothing was erased. Add --yes to erase it. That cannot be undone.")
    print("This cannot be undone. Type the case's id to go on: ", end="", flush=True)
    if sys.stdin.readline().strip() != case_id:
        raise OpihouseError("Nothing was erased.")


def _print_list(heading: str, lines: list[str]) -> None:
    print("\n  ".join([heading, *lines]), flush=True)
