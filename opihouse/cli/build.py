"""Refresh a study's warehouse from its files."""

from argparse import ArgumentParser, Namespace

from opihouse.study import Study

COMMAND = "build"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder")
    parser.add_argument("--full-refresh", action="store_true", help="compute everything again")
    parser.add_argument("--verbose", action="store_true", help="show each dbt model and test")


def run(arguments: Namespace) -> None:
    from opihouse.building.runner import run_build

    study = Study.at(arguments.study)
    print(f"Building {study.root}", flush=True)
    run_build(study, full_refresh=arguments.full_refresh, verbose=arguments.verbose)
