"""Train a model of skill on the metrics of cases, and score it on surgeons that it has not seen."""

import argparse

COMMAND = "train skill"


def configure(parser: argparse.ArgumentParser) -> None:
    # What is not given keeps the default of `SkillOptions`.
    parser.argument_default = argparse.SUPPRESS
    add = parser.add_argument
    add("study", metavar="STUDY")
    add(
        "--label",
        metavar="NAME",
        help="a column of cases, surgeons or outcomes, a rating scale or an own metric (default: expertise)",
    )
    add("--procedure", metavar="NAME", help="default: the one with the most labelled cases")
    add(
        "--step",
        dest="steps",
        action="append",
        metavar="NAME",
        help="repeat it to give each step its own features",
    )
    add("--profile", metavar="NAME", help="default: the finest that covers the most cases")
    add(
        "--features",
        action="extend",
        type=lambda text: text.replace(",", " ").split(),
        metavar="NAMES",
        help="sets such as paper25, kinds such as gaze, or metrics, separated by commas (default: all)",
    )
    add("--opis", action="store_true", help="add each step's expected OPIs to the features")
    add(
        "--task",
        choices=["classification", "regression"],
        help="default: regression for numbers with over two values",
    )
    add(
        "--class",
        dest="classes",
        action="append",
        metavar="NAME",
        help="repeat it to keep only these classes; of two, the second is the positive one",
    )
    add(
        "--full",
        action="store_true",
        help="run the paper's whole protocol, with tuning and a permutation test",
    )
    add("--repeats", type=int, metavar="N", help="case-wise splits (default: 20)")
    add("--permutations", type=int, metavar="N", help="with --full (default: 199)")
    add("--seed", type=int, metavar="N", help="default: 0")


def run(arguments: argparse.Namespace) -> None:
    from opihouse.study import Study
    from opihouse_ml.run_summary import load_into_warehouse
    from opihouse_ml.skill.options import SkillOptions
    from opihouse_ml.skill.training import train

    given = {name: value for name, value in vars(arguments).items() if name not in ("study", "run_command")}
    study = Study.at(arguments.study)
    load_into_warehouse(study, train(study, SkillOptions(**given)))
