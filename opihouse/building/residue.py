"""Notices that something left the study, whose bytes DuckDB would keep in the work database."""

import json

import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection

from opihouse.building.context import Build
from opihouse.building.store import names_in_use
from opihouse.files import digest, write_whole


class Residue:
    """The work database is clean for as long as its inputs only grow, and must be rewritten otherwise."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self._file = build.study.state / "inputs.json"
        self._earlier: set[str | int] | None = None
        self._inputs: set[str | int] = set()

    def start(self, is_database_new: bool) -> None:
        """The record is gone until `note_clean`, since a failed or killed build leaves unknown bytes."""
        if is_database_new:
            self._earlier = set()
        elif self._file.exists():
            self._earlier = set(json.loads(self._file.read_bytes()))
        self._file.unlink(missing_ok=True)

    def is_left(self, cursor: DuckDBPyConnection, project_version: str) -> bool:
        """Whether any row, column, recording, run or model was removed or changed."""
        runs = self.build.study.results.glob("[!.]*/*")
        # An issue may quote a row or name a file that is no input.
        issues = cursor.execute("select file, message from fct_data_issues").fetchall()
        self._inputs = {project_version, *names_in_use(cursor), *map(digest, issues)}
        self._inputs |= {digest(path.parent.name, path.name, path.lstat().st_mtime_ns) for path in runs}
        for name, table in vars(self.build.tables).items():
            if isinstance(table, pa.Table):
                self._inputs |= {digest(name, column) for column in table.column_names}
                self._inputs |= set(pl.DataFrame(table).drop("source_line", strict=False).hash_rows())
        return self._earlier is None or not self._earlier <= self._inputs

    def note_clean(self) -> None:
        write_whole(self._file, json.dumps(list(self._inputs)))
