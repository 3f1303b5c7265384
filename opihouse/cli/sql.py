"""Query a study's warehouse, read-only."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain

from opihouse.api import connect
from opihouse.errors import OpihouseError
from opihouse.exports import write_csv

COMMAND = "sql"
MOST_TABLE_ROWS = 1000


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder, or a warehouse file")
    parser.add_argument("query", help='the SQL, such as "show tables"')
    parser.add_argument(
        "--format",
        choices=["table", "csv"],
        default="table",
        help=f"a table shows up to {MOST_TABLE_ROWS} rows, CSV all of them",
    )


def run(arguments: Namespace) -> None:
    import duckdb

    with connect(arguments.study) as connection:
        # Its bar would land among the rows of a redirected result.
        connection.execute("set enable_progress_bar = false")
        if connection.execute("select is_synthetic from dim_study").fetchall() == [(True,)]:
            print("This study is synthetic.", file=sys.stderr)
        try:
            if arguments.format == "csv":
                cursor = connection.execute(arguments.query)
                header = [column[0] for column in cursor.description or ()]
                write_csv(sys.stdout, header, chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), [])))
            elif (result := connection.sql(arguments.query)) is not None:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100_000
                result.show(max_rows=MOST_TABLE_ROWS, max_width=width, max_col_width=200)
        except duckdb.Error as error:
            raise OpihouseError(str(error)) from None
