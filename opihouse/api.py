"""Build and query a study from Python."""

import os
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from opihouse.errors import OpihouseError
from opihouse.quoting import sql_text
from opihouse.study import FORMAT_VERSION, Study

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

OFFLINE = {"autoinstall_known_extensions": False}


def build(study: str | os.PathLike[str], *, full_refresh: bool = False, quiet: bool = False) -> None:
    """Refresh the study's warehouse, or raise `OpihouseError` and leave the last good one."""
    # dbt keeps its connection, flags and loggers in globals, so each build gets its own process.
    command = [sys.executable, "-P", "-m", "opihouse", "build", str(Study.at(study).root)]
    command += ["--full-refresh"] * full_refresh
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
    ) as process:
        output = []
        for line in process.stdout or ():
            output.append(line)
            if not quiet:
                encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
                print(line.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
    if process.returncode:
        _, marker, message = "".join(output).rpartition("opihouse: ")
        raise OpihouseError(message.strip() if marker else f"The build stopped early.\n{message}")


def rebuild_if_outdated(study: str | os.PathLike[str]) -> None:
    """An older format's verdicts may rest on values that are now held, so none is shown or trained on."""
    with connect(study) as connection:
        [(found,)] = connection.execute("select format_version from dim_study").fetchall()
    if found < FORMAT_VERSION:
        print("The warehouse was built by an earlier opihouse, so it is being built again.", file=sys.stderr)
        build(study, quiet=True)


def connect(study: str | os.PathLike[str]) -> "DuckDBPyConnection":
    """Open the warehouse of a study folder, or a warehouse file, read-only.

    The connection keeps showing the build that it opened, and never blocks a later one.
    """
    import duckdb

    # Unlike duckdb.connect(path), attaching sees a replaced file while older connections live.
    connection = duckdb.connect(config=dict(OFFLINE))
    try:
        _attach_warehouse(connection, study)
    except OpihouseError:
        connection.close()
        raise
    return connection


def _attach_warehouse(connection: "DuckDBPyConnection", study: str | os.PathLike[str]) -> None:
    """Make an in-memory connection read the study's warehouse."""
    import duckdb

    if Path(study).is_file():
        candidates = [Path(study)]
    else:
        folder = Study.at(study)
        if not folder.warehouse.exists():
            raise OpihouseError(f"{folder.root} has no warehouse yet. Run `opihouse build` on it.")
        # A DuckDB shell opened read-write locks everyone else out of the first.
        candidates = [folder.warehouse, folder.warehouse_copy]
    failures = []
    for path in candidates:
        try:
            connection.execute(
                f"attach {sql_text(path)} as warehouse (type duckdb, read_only); use warehouse"
            )
            [(found,)] = connection.execute("select format_version from dim_study").fetchall()
        except duckdb.Error as error:
            connection.execute("use memory; detach database if exists warehouse")
            failures.append(error)
            continue
        if found > FORMAT_VERSION:
            raise OpihouseError(f"{path} was built by a newer opihouse (format {found}). Upgrade to open it.")
        return
    raise OpihouseError(f"Cannot open {candidates[0]}: {failures[0]}")
