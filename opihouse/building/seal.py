"""A fingerprint that a warehouse carries of itself, which shows whether anyone has written into it since."""

import re

from duckdb import DuckDBPyConnection

from opihouse.files import digest
from opihouse.quoting import sql_name, sql_text

HERE = "database_name = current_database()"
CATALOGUE = f"""
select 'schema', schema_name, null, null from duckdb_schemas() where {HERE}
union all select 'table', schema_name, sql, comment from duckdb_tables() where {HERE}
union all select 'view', schema_name, sql, comment from duckdb_views() where {HERE} and not internal
union all select 'index', schema_name, sql, comment from duckdb_indexes() where {HERE}
union all select 'sequence', schema_name, sql, comment from duckdb_sequences() where {HERE}
union all select 'type', schema_name, type_name, comment from duckdb_types() where {HERE} and not internal
union all select 'column', table_name, column_name, comment from duckdb_columns()
    where {HERE} and not internal and comment is not null
union all select 'macro', schema_name, concat(function_name, parameters::varchar, macro_definition), comment
    from duckdb_functions() where {HERE} and not internal
    and (schema_name, function_name) != ('traces', 'seal')
"""


def seal(cursor: DuckDBPyConnection) -> None:
    """Seal the database in use."""
    cursor.execute(f"create macro traces.seal() as {sql_text(_fingerprint(cursor))}")


def is_sealed(connection: DuckDBPyConnection) -> bool:
    """Raises `duckdb.Error` if there is no seal. Another version of DuckDB may find a whole seal broken."""
    return connection.execute("select traces.seal()").fetchall() == [(_fingerprint(connection),)]


def table_names(connection: DuckDBPyConnection) -> list[str]:
    """Of the database in use, quoted."""
    found = connection.execute(f"select schema_name, table_name from duckdb_tables() where {HERE}").fetchall()
    return [f"{sql_name(schema)}.{sql_name(name)}" for schema, name in found]


def _fingerprint(connection: DuckDBPyConnection) -> str:
    sums = [
        f"select {sql_text(name)}, sum(hash(*columns(*))) from {name}" for name in table_names(connection)
    ]
    rows = connection.execute(" union all ".join(sums)).fetchall()
    catalogue = [_stable_text(repr(entry)) for entry in connection.execute(CATALOGUE).fetchall()]
    return digest(sorted(catalogue), sorted(rows))


def _stable_text(sql: str) -> str:
    """DuckDB shuffles the lists of `* replace (...)` and its kin whenever it saves them."""
    if re.search(r"\b(REPLACE|EXCLUDE|RENAME) \(", sql):
        return " ".join(sorted(re.findall(r"\w+|\S", sql)))
    return sql
