"""The `opihouse` command.

Each module here is one command: `COMMAND` holds its words, the docstring is its help, `configure(parser)`
adds the arguments and `run(arguments)` does the work. They import libraries inside `run`, so that
`--help` stays quick. The packages above this one add theirs through the entry point `opihouse.commands`.
"""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points
from types import ModuleType

from opihouse.errors import OpihouseError
from opihouse.jobs import stop_workers

GROUP_HELP = {"train": "Train a skill model and score it on surgeons that it has not seen."}


def _command_modules() -> list[ModuleType]:
    packages = [sys.modules[__name__], *(entry.load() for entry in entry_points(group="opihouse.commands"))]
    return [
        importlib.import_module(f"{package.__name__}.{found.name}")
        for package in packages
        for found in pkgutil.iter_modules(package.__path__)
    ]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="opihouse", description="Measure skill in robot-assisted surgery.")
    groups = {"": parser.add_subparsers(required=True, metavar="COMMAND")}
    for module in sorted(_command_modules(), key=lambda module: module.COMMAND):
        group, _, name = module.COMMAND.rpartition(" ")
        if group not in groups:
            group_parser = groups[""].add_parser(group, help=GROUP_HELP[group])
            groups[group] = group_parser.add_subparsers(required=True, metavar="KIND")
        command = groups[group].add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run_command=module.run)
    return parser


def _print_any_text() -> None:
    """Windows gives redirected output a code page such as cp1252, which lacks most letters and all rules."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def main(argv: Sequence[str] | None = None) -> int:
    _print_any_text()
    words = sys.argv[1:] if argv is None else argv
    arguments = make_parser().parse_args(words or ["--help"])
    try:
        arguments.run_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader of a pipe such as `| head` has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OpihouseError, OSError) as error:
        print(f"opihouse: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("opihouse: Interrupted.", file=sys.stderr)
        return 130
    finally:
        stop_workers()
    return 0
