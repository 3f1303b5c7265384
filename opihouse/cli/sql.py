"""Query a study's warehouse, read-only."""

import sys
from argparse import ArgumentParser, Namespace

from opihouse.api import connect
from opihouse.errors import OpihouseError
from opihouse.exports import MOST_TABLE_ROWS, print_query

COMMAND = "sql"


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

    from opihouse.query_errors import explain_query_error

    with connect(arguments.study) as connection:
        if connection.execute("select is_synthetic from dim_study").fetchall() == [(True,)]:
            print("This study is synthetic.", file=sys.stderr)
        try:
            print_query(connection, arguments.query, arguments.format)
        except duckdb.Error as error:
            raise OpihouseError(explain_query_error(error)) from None
