"""Run a dbt command on a study, such as `docs generate` and `docs serve`, which show the lineage."""

from argparse import REMAINDER, ArgumentParser, Namespace

from opihouse.errors import OpihouseError
from opihouse.study import Study

COMMAND = "dbt"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder")
    parser.add_argument("words", nargs=REMAINDER, metavar="...", help="dbt's command and its options")


def run(arguments: Namespace) -> None:
    from opihouse.building.invocation import run_dbt
    from opihouse.building.own_models import mirror_own_models
    from opihouse.building.state import take_state

    study = Study.at(arguments.study)
    lock = take_state(study)
    mirror_own_models(study)
    lock.release()  # `docs serve` needs no lock, and the commands that do take their own
    outcome = run_dbt(study, arguments.words, "all")
    if not outcome.success:
        raise OpihouseError(str(outcome.exception or "dbt failed, as it says above."))
