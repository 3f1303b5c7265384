"""Writes tables as CSV that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
