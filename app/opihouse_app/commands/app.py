"""Open the explorer on a study."""

from argparse import ArgumentParser, Namespace

from opihouse.api import rebuild_if_outdated
from opihouse.study import Study

COMMAND = "app"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder")
    parser.add_argument("--host", default="localhost", help="where to listen (default: this machine only)")
    parser.add_argument("--port", type=int, help="default: 8501, or any free one")
    parser.add_argument("--no-browser", action="store_true", help="print the address without opening it")


def run(arguments: Namespace) -> None:
    study = Study.at(arguments.study)
    rebuild_if_outdated(study.root)  # which also reports here, not in the browser, if it cannot be opened

    from opihouse_app.server import serve

    serve(study, arguments.host, arguments.port, open_browser=not arguments.no_browser)
