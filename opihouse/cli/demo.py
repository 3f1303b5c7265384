"""Simulate a study, build it, train on it and show the main results."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opihouse.api import build
from opihouse.study import Study

COMMAND = "demo"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", default="demo_study", help="a new folder (default: demo_study)")


def run(arguments: Namespace) -> None:
    from opihouse.demo import create_demo
    from opihouse_ml.multimodal.demo import train_demo
    from opihouse_ml.skill.training import train_and_report

    print("This study is SYNTHETIC: it shows what opihouse does, and says nothing about surgery.", flush=True)
    create_demo(Path(arguments.study).expanduser())
    study = Study.at(arguments.study)
    build(study.root)
    train_and_report(study, refresh=False)
    train_demo(study)
    build(study.root, quiet=True)
    command = shlex.join([sys.argv[0], "app", arguments.study])
    print(f"\nAll of the above is synthetic. Open the explorer with:\n  {command}")
