"""Score cases with the model that a training run saved."""

import argparse
import sys
from importlib import import_module

COMMAND = "score"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    parser.add_argument(
        "--run", required=True, metavar="RUN_ID", help="as training printed it; see fct_model_runs"
    )
    parser.add_argument(
        "--case",
        dest="cases",
        action="append",
        metavar="ID",
        help="repeat it for several (default: those that the run did not train on)",
    )
    for kind in ("step", "profile"):
        parser.add_argument(f"--{kind}", metavar="NAME", help=f"refuse a run of any other {kind}")
    parser.add_argument("--format", choices=["table", "csv"], default="table")


def run(arguments: argparse.Namespace) -> None:
    import duckdb

    from opihouse.api import rebuild_if_outdated
    from opihouse.errors import OpihouseError
    from opihouse.exports import print_query
    from opihouse.model_runs import read_model_run
    from opihouse.study import Study
    from opihouse_ml.run_summary import scoring_preface

    study = Study.at(arguments.study)
    trained, folder = read_model_run(study, arguments.run)
    for kind in ("step", "profile"):
        if (wanted := getattr(arguments, kind)) not in (None, trained[kind]):
            raise OpihouseError(
                f"That run was trained on {kind} {trained[kind]}, so it cannot score {kind} {wanted}. "
                f"Train a model with --{kind} {wanted}."
            )
    rebuild_if_outdated(study.root)
    family = import_module(f"opihouse_ml.{trained['kind']}.scoring")
    scores = family.score(study, trained, folder, arguments.cases)
    for line in scoring_preface(study, trained, folder):
        print(line, file=sys.stderr)
    if scores.empty:
        print("There are no new cases. --case gives a training case's held-out prediction.", file=sys.stderr)
        return
    with duckdb.connect() as connection:
        connection.register("scores", scores.round(4) if arguments.format == "table" else scores)
        print_query(connection, "from scores", arguments.format)
