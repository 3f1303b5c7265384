"""Write a surgeon's report card as one HTML file."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opihouse.api import rebuild_if_outdated
from opihouse.errors import OpihouseError
from opihouse.study import Study

COMMAND = "report"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder")
    parser.add_argument("--surgeon", required=True, metavar="ID")
    parser.add_argument("--output", metavar="FILE", help="default: reports/ID.html in the study")
    parser.add_argument(
        "--profile", help="of the motion features (default: the finest that covers the cases)"
    )


def run(arguments: Namespace) -> None:
    from opihouse.files import write_whole
    from opihouse.privacy import keep_private
    from opihouse_app.report_html import render_report
    from opihouse_app.warehouse import open_warehouse

    study = Study.at(arguments.study)
    rebuild_if_outdated(study.root)
    with open_warehouse(study) as warehouse:
        html = render_report(warehouse, arguments.surgeon, arguments.profile)
    if arguments.output:
        output = Path(arguments.output).expanduser()
        # A slip of the hand must not replace a table or a recording.
        if output.suffix.lower() not in (".html", ".htm"):
            raise OpihouseError(f"A report is an HTML file, so its name must end in .html, unlike {output}.")
    else:
        name = re.sub(r"[^\w -]", lambda found: f"%{ord(found[0]):02X}", arguments.surgeon)
        output = study.reports / f"{name}.html"
    output.parent.mkdir(parents=True, exist_ok=True)
    write_whole(output, html)
    keep_private(study, output)
    print(f"Wrote {output}")
