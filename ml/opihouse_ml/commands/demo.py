"""Simulate a study, build it, train on it and show the main results."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opihouse.api import build, connect
from opihouse.study import Study

COMMAND = "demo"
ANASTOMOSIS = "step = 'anastomosis' and profile = 'paper'"
STATISTICS = {
    "Proctors against non-proctors, largest effects first:": f"""
        select metric, round(effect_size, 2) as d, round(q_value, 4) as q_by_surgeon
        from fct_group_comparisons where {ANASTOMOSIS} and grouping_column = 'expertise'
        order by abs(effect_size) desc limit 5""",
    "Learning curves of anastomosis time:": f"""
        select surgeon_id, cases, round(change_percent) as change_percent, pattern
        from fct_learning_summaries
        where {ANASTOMOSIS} and metric = 'duration_s' and pattern != 'too_few_cases'
        order by surgeon_id""",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", default="demo_study", help="a new folder (default: demo_study)")


def run(arguments: Namespace) -> None:
    from opihouse.demo import create_demo
    from opihouse.exports import print_query
    from opihouse.validation.printed_results import print_validation, validate
    from opihouse_ml.multimodal.demo_run import train_demo
    from opihouse_ml.skill.options import SkillOptions
    from opihouse_ml.skill.training import train

    print("This study is SYNTHETIC: it shows what opihouse does, and says nothing about surgery.", flush=True)
    create_demo(Path(arguments.study).expanduser())
    study = Study.at(arguments.study)
    build(study.root)
    with connect(study.root) as connection:
        for title, query in STATISTICS.items():
            print(f"\n{title}", flush=True)
            print_query(connection, query, "table")
    train(study, SkillOptions())
    train_demo(study)
    validation_run = validate(study)
    build(study.root, quiet=True)
    print_validation(study, validation_run)
    command = shlex.join([sys.argv[0], "app", arguments.study])
    print(f"\nAll of the above is synthetic. Open the explorer with:\n  {command}")
