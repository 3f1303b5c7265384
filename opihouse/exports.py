"""Writes results for people: as a table on the terminal, or as CSV that a spreadsheet opens safely."""

import csv
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_TABLE_ROWS = 1000
# Where a cell could start as a formula. A spreadsheet that splits on semicolons or tabs ignores the quotes
# of comma-separated text, so for it a cell also starts after each of those and after a line break.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])")


def print_query(connection: "DuckDBPyConnection", query: str, output_format: str) -> None:
    """Print up to `MOST_TABLE_ROWS` rows as a `table`, or all of them as `csv`."""
    # Its bar would land among the rows of a redirected result.
    connection.execute("set enable_progress_bar = false")
    if output_format == "csv":
        cursor = connection.execute(query)
        header = [column[0] for column in cursor.description or ()]
        write_csv(sys.stdout, header, chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), [])))
    elif (result := connection.sql(query)) is not None:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100_000
        result.show(max_rows=MOST_TABLE_ROWS, max_width=width, max_col_width=200)


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a user's text, even within a list, as a formula."""
    if isinstance(value, str | bytes | list | tuple | dict):
        return FORMULA.sub("'", str(value))
    return value
