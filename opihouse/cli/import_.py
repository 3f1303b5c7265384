"""Add a public data set or an annotation tool's export to a study, creating the study if it is absent."""

import argparse

from opihouse.importers import format_names, import_source

COMMAND = "import"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", metavar="FORMAT", help=f"one of {', '.join(format_names())}")
    parser.add_argument("source", metavar="SOURCE", help="a file, a folder, or a zip or tar archive")
    parser.add_argument("study", metavar="STUDY", help="the study folder")
    parser.add_argument("--case", metavar="ID", help="the case that an annotation export belongs to")
    parser.add_argument("--annotator", metavar="ID", help="who made an annotation export")
    parser.add_argument(
        "--restore", action="store_true", help="bring back rows and files that you deleted after importing"
    )


def run(arguments: argparse.Namespace) -> None:
    report = import_source(
        arguments.format,
        arguments.source,
        arguments.study,
        case_id=arguments.case,
        annotator_id=arguments.annotator,
        restore=arguments.restore,
    )
    print(report)
    print("Run `opihouse build` on the study to refresh its warehouse.")
