"""Runs a visitor's query where it can do no harm.

The query gets a process of its own, since DuckDB's limits on time and memory do not reach inside a single
function call such as `repeat('x', 2e9)`.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

import opihouse
from opihouse.errors import OpihouseError
from opihouse.query_errors import explain_query_error
from opihouse.quoting import sql_text
from opihouse.study import Study

MOST_ROWS = 10_000
MOST_RESULT_MB = 50
MEMORY_MB = 1000
SECONDS = 15.0
# Others act on the database even within a `select`: `enable_logging`, for one, writes files.
TABLE_FUNCTIONS = (
    *("samples", "speeds", "range", "generate_series", "unnest", "json_each", "json_tree"),
    *("duckdb_tables", "duckdb_views", "duckdb_columns"),
)
ONLY_SELECT = "This box runs one query that reads, such as `select`, `from`, `describe` or `summarize`."
OUT_OF_MEMORY = f"The query needs more than {MEMORY_MB} MB of memory. Narrow it, or use `opihouse sql`."


class Result(NamedTuple):
    header: list[str]
    rows: list[tuple[Any, ...]]
    is_cut: bool


def run_query(study: Study, query: str, seconds: float = SECONDS) -> Result:
    """Up to `MOST_ROWS` rows, or `OpihouseError` with the reason."""
    command = [sys.executable, "-P", "-m", __name__, str(study.root)]
    try:
        done = subprocess.run(command, input=query.encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise OpihouseError(
            f"The query was stopped after {seconds:g} s. Narrow it, or use `opihouse sql`."
        ) from None
    if done.returncode:
        raise OpihouseError(f"The query ended abruptly, as it may past {MEMORY_MB} MB of memory.")
    answer = pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise OpihouseError(answer)
    header, rows = answer
    return Result(header, rows[:MOST_ROWS], len(rows) > MOST_ROWS)


def _answer(study: Study, query: str) -> bytes:
    with opihouse.connect(study.root) as connection:
        connection.execute(f"""
            set memory_limit = '{MEMORY_MB}MB';
            set threads = 2;
            set temp_directory = '';
            set enable_progress_bar = false;
            set python_enable_replacements = false;
            set allowed_directories = [{sql_text(study.store.as_posix())}];
            set enable_external_access = false;
            set lock_configuration = true;
        """)
        _limit_memory()
        _check(connection, query)
        cursor = connection.execute(query)
        answer = pickle.dumps(([column[0] for column in cursor.description], cursor.fetchmany(MOST_ROWS + 1)))
    if len(answer) > MOST_RESULT_MB * 1e6:
        raise OpihouseError(f"The result is over {MOST_RESULT_MB} MB. Select less, or use `opihouse sql`.")
    return answer


def _limit_memory() -> None:
    """Elsewhere than on Linux, DuckDB's own limit stands alone."""
    if sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[5])
        most = pages * resource.getpagesize() + 2 * MEMORY_MB * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _check(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    statements = connection.extract_statements(query)
    # Quoted rather than bound, since binding a parameter makes DuckDB import pandas.
    [(serialized,)] = connection.execute(f"select json_serialize_sql({sql_text(query)})").fetchall()
    tree = json.loads(serialized)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT] or tree["error"]:
        raise OpihouseError(ONLY_SELECT)
    for node in _nodes(tree):
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            if name.lower() not in TABLE_FUNCTIONS:
                raise OpihouseError(f"`{name}` cannot be used here. These can: {', '.join(TABLE_FUNCTIONS)}.")
        elif str(node.get("function_name")).lower().startswith(("json_serialize_", "json_deserialize_")):
            # These plan any statement, and planning an export makes its folder.
            raise OpihouseError(ONLY_SELECT)
        elif str(node.get("type")).startswith(("INSERT_", "UPDATE_", "DELETE_", "MERGE_", "COPY_")):
            raise OpihouseError(ONLY_SELECT)


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _main() -> None:
    try:
        answer = _answer(Study.at(sys.argv[1]), sys.stdin.buffer.read().decode())
    except (duckdb.OutOfMemoryException, MemoryError):
        answer = pickle.dumps(OUT_OF_MEMORY)
    except duckdb.PermissionException:
        answer = pickle.dumps(
            "This box reads only the study's warehouse. If the study has moved, run `opihouse build` on it."
        )
    except (duckdb.Error, OpihouseError) as error:
        answer = pickle.dumps(explain_query_error(error)[:2000])
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    _main()
