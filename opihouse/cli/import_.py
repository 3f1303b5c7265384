"""Add a public data set, ROS bags or an annotation tool's export to a study, creating it if it is absent."""

import argparse

from opihouse.importers import format_names, import_source

COMMAND = "import"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", metavar="FORMAT", help=f"one of {', '.join(format_names())}")
    parser.add_argument("source", metavar="SOURCE", help="a file, a folder, or a zip or tar archive")
    parser.add_argument("study", metavar="STUDY", help="the study folder")
    parser.add_argument("--case", metavar="ID", help="the case that a bag or an annotation export belongs to")
    parser.add_argument("--annotator", metavar="ID", help="who made an annotation export")
    parser.add_argument(
        "--topic",
        metavar="NAME=TOPIC",
        action="append",
        default=[],
        help="a bag's topic for a track, a gripper or an event, such as left=/hand/pose; may be repeated",
    )
    parser.add_argument(
        "--clock", choices=("stamps", "arrival"), help="which of a bag's times to trust where they disagree"
    )
    parser.add_argument(
        "--restore", action="store_true", help="bring back imported cases that you have erased or deleted"
    )
    parser.add_argument(
        "--replace", action="store_true", help="let an export or a bag replace what another file gave"
    )


def run(arguments: argparse.Namespace) -> None:
    report = import_source(
        arguments.format,
        arguments.source,
        arguments.study,
        case_id=arguments.case,
        annotator_id=arguments.annotator,
        restore=arguments.restore,
        replace=arguments.replace,
        topics=arguments.topic,
        clock=arguments.clock,
    )
    print(report)
    print("Run `opihouse build` on the study to refresh its warehouse.")
