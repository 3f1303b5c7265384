"""Copies the marts into a new warehouse file and swaps it in, so that readers never see a build."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from duckdb import DuckDBPyConnection

from opihouse.building.edits import log_of, set_aside_edits
from opihouse.building.seal import seal
from opihouse.building.swapping import swap_in
from opihouse.errors import OpihouseError
from opihouse.quoting import sql_name, sql_text
from opihouse.study import Study

OLDEST_READER = "v1.4.0"
COPIES_AT_ONCE = 4

RELATIONS = """
select columns.schema_name, table_name, list(column_name), any_value(views.sql)
from duckdb_columns() as columns
left join duckdb_views() as views on columns.table_oid = views.view_oid
where columns.database_name = 'work'
group by columns.schema_name, table_name
"""


def publish(
    cursor: DuckDBPyConnection, study: Study, variables: str, marts: list[dict[str, Any]], macros: str
) -> list[str]:
    """Returns notes for the user. `marts` are as the `describe_mart` macro gives them."""
    draft, draft_copy = study.state / "draft.duckdb", study.state / "draft_copy.duckdb"
    for leftover in (draft, log_of(draft), draft_copy):
        leftover.unlink(missing_ok=True)
    built = {(schema, name): rest for schema, name, *rest in cursor.execute(RELATIONS).fetchall()}
    # Tables and macros first, then each layer of views.
    layers = defaultdict(list, {0: [macros]})
    for mart in marts:
        # An analyst's model may not have been selected yet.
        if found := built.get((mart["schema"], mart["name"])):
            layers[mart["depth"]].append(";\n".join(_copy_statements(mart, *found)))
    # A draft that is cut short is thrown away, so it needs no log.
    options = f"storage_version '{OLDEST_READER}', recovery_mode no_wal_writes"
    attach = f"attach {sql_text(draft)} as draft ({options}); use draft"
    detach = "checkpoint draft; use work; detach draft"
    cursor.execute(attach)
    for schema in {schema for schema, _ in built} & {mart["schema"] for mart in marts}:
        cursor.execute(f"create schema if not exists {sql_name(schema)}")

    def run(statements: str) -> None:
        with cursor.cursor() as own:
            own.execute(f"{variables}; use draft; begin; {statements}; commit")

    # Most marts are too small for DuckDB to copy them on more than one core.
    with ThreadPoolExecutor(COPIES_AT_ONCE) as pool:
        for depth in sorted(layers):
            list(pool.map(run, layers[depth]))
    # DuckDB words a view differently once it has been saved, which is how a later build will see it.
    cursor.execute(f"{detach}; {attach}")
    seal(cursor)
    cursor.execute(detach)
    shutil.copyfile(draft, draft_copy)
    if study.warehouse.exists():
        shutil.copymode(study.warehouse, draft)
    try:
        notes = set_aside_edits(study, draft)
        swap_in(study, draft, study.warehouse)
        swap_in(study, draft_copy, study.warehouse_copy)
    except PermissionError as error:
        raise OpihouseError(
            f"{error}. Close the programs that have {study.warehouse.name} open, check that you may write "
            "in the study's folder, and build again."
        ) from error
    return notes


def _copy_statements(mart: dict[str, Any], columns: list[str], view_sql: str | None) -> Iterator[str]:
    name = f"{sql_name(mart['schema'])}.{sql_name(mart['name'])}"
    if view_sql and mart["as_view"]:
        # A view that names a catalog breaks when the file is opened under another name.
        kind = "view"
        yield re.sub(r'"?work"?\.main\.', "", view_sql)
    else:
        kind = "table"
        yield f"create table {name} as from work.{name}"
    yield f"comment on {kind} {name} is {sql_text(mart['description'].strip())}"
    for column in columns:
        if description := mart["columns"].get(column, mart["other_columns"]):
            yield f"comment on column {name}.{sql_name(column)} is {sql_text(description.strip())}"
