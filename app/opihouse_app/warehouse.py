"""One build of a study's warehouse, and a cache of what has been read from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from opihouse.api import connect
from opihouse.quoting import sql_name
from opihouse.study import Study

Row = dict[str, Any]


@dataclass(frozen=True)
class Warehouse:
    """Equal to any other opening of the same build, so that it can be the key of a cache."""

    study: Study
    build: tuple[int, int] | None
    connection: DuckDBPyConnection = field(compare=False)

    def arrow(self, sql: str, *parameters: object) -> pa.Table:
        """Not cached."""
        return self.connection.sql(sql, params=parameters).to_arrow_table()

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        """The query's rows, which are shared between callers and must not be changed."""
        return _rows(self, sql, parameters)

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(sql, *parameters)]

    def table(self, name: str, **equal: object) -> list[Row]:
        """The rows of a mart whose columns have the given values, where None matches NULL."""
        conditions = [f"{sql_name(column)} is null" for column, value in equal.items() if value is None]
        given = {column: value for column, value in equal.items() if value is not None}
        conditions += [f"{sql_name(column)} = ?" for column in given]
        return self.rows(
            f"from {name} where {' and '.join(conditions) or 'true'} order by all", *given.values()
        )

    @property
    def is_synthetic(self) -> bool:
        return self.column("select is_synthetic from dim_study")[0]


@lru_cache(maxsize=256)
def _rows(warehouse: Warehouse, sql: str, parameters: tuple[object, ...]) -> list[Row]:
    return warehouse.arrow(sql, *parameters).to_pylist()


@contextmanager
def open_warehouse(study: Study) -> Iterator[Warehouse]:
    """The latest build. It is held only while a page is drawn, so it locks out no one else's client."""
    while True:
        build = _build_of(study)
        with connect(study.root) as connection:
            if build != _build_of(study):
                continue
            # It must not spill into the current directory.
            connection.execute("set temp_directory = ''; set enable_progress_bar = false")
            yield Warehouse(study, build, connection)
            return


def _build_of(study: Study) -> tuple[int, int] | None:
    if not study.warehouse.exists():
        return None
    status = study.warehouse.stat()
    return status.st_ino, status.st_mtime_ns


def distinct(rows: list[Row], column: str) -> list[Any]:
    """A column's values, in the order in which they first appear."""
    return list(dict.fromkeys(row[column] for row in rows))


def having(rows: list[Row], **equal: object) -> list[Row]:
    return [row for row in rows if all(row[column] == value for column, value in equal.items())]


def defined(rows: list[Row], *columns: str) -> list[Row]:
    return [row for row in rows if all(row[column] is not None for column in columns)]


def grouped(rows: list[Row], column: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
