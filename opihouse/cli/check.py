"""Check a study's settings, tables and robot logs, and list what a build would hold. It changes nothing."""

import argparse
from collections import Counter

from opihouse.errors import OpihouseError

COMMAND = "check"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="the study's folder")


def run(arguments: argparse.Namespace) -> None:
    from opihouse.building.check import check_study
    from opihouse.study import Study

    summary, issues, holds = check_study(Study.at(arguments.study))
    print("\n".join(summary))
    for severity in ("info", "warning", "error"):
        for issue in issues:
            if issue.severity == severity:
                print(f"{severity}: {issue}")
    print("\n".join(holds))
    counts = Counter(issue.severity for issue in issues)
    verdict = f"{counts['error']} error(s) and {counts['warning']} warning(s)."
    if counts["error"]:
        raise OpihouseError(f"{verdict} A build would leave out what the errors name.")
    print(verdict)
