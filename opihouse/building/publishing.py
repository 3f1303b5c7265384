"""Copies the marts into a new warehouse file and swaps it in, so that readers never see a build."""

import filecmp
import re
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from opihouse.api import sql_name, sql_text
from opihouse.study import Study

OLDEST_READER = "v1.4.0"


def publish(cursor: DuckDBPyConnection, study: Study, marts: list[dict[str, Any]], macros: str) -> list[str]:
    """Returns notes for the user. `marts` holds each model's name, schema, descriptions and kind."""
    draft, draft_copy = study.state / "draft.duckdb", study.state / "draft_copy.duckdb"
    for leftover in (draft, _log_of(draft)):
        leftover.unlink(missing_ok=True)
    marts = sorted(marts, key=lambda mart: mart["as_view"])
    statements = [statement for mart in marts for statement in _copy_statements(cursor, mart)]
    cursor.execute(f"attach {sql_text(draft)} as draft (storage_version '{OLDEST_READER}'); use draft")
    try:
        cursor.execute(";\n".join(["begin", *statements, macros, "commit", "checkpoint draft"]))
    except Exception:
        cursor.execute("rollback")
        raise
    finally:
        cursor.execute("use work; detach draft")
    shutil.copyfile(draft, draft_copy)
    notes = _set_aside_edits(study)
    if study.warehouse.exists():
        shutil.copymode(study.warehouse, draft)
    draft.replace(study.warehouse)
    draft_copy.replace(study.warehouse_copy)
    return notes


def _copy_statements(cursor: DuckDBPyConnection, mart: dict[str, Any]) -> list[str]:
    found = cursor.execute(
        "select column_name from duckdb_columns() "
        "where database_name = 'work' and schema_name = ? and table_name = ?",
        [mart["schema"], mart["name"]],
    ).fetchall()
    if not found:  # an analyst's model that has not been selected yet
        return []
    name = f"{sql_name(mart['schema'])}.{sql_name(mart['name'])}"
    statements = [f"create schema if not exists {sql_name(mart['schema'])}"]
    kind = "view" if mart["as_view"] else "table"
    if mart["as_view"]:
        [(definition,)] = cursor.execute(
            "select sql from duckdb_views() where view_name = ?", [mart["name"]]
        ).fetchall()
        # A view that names a catalog breaks when the file is opened under another name.
        statements.append(re.sub(r'"?work"?\.main\.', "", definition))
    else:
        statements.append(f"create table {name} as from work.{name}")
    statements.append(f"comment on {kind} {name} is {sql_text(mart['description'].strip())}")
    for (column,) in found:
        if description := mart["columns"].get(column, mart["other_columns"]):
            statements.append(
                f"comment on column {name}.{sql_name(column)} is {sql_text(description.strip())}"
            )
    return statements


def _set_aside_edits(study: Study) -> list[str]:
    """Keep a warehouse that someone wrote into, since publishing would lose what they made."""
    warehouse, log = study.warehouse, _log_of(study.warehouse)
    edited = warehouse.exists() and (
        log.exists()
        or (study.warehouse_copy.exists() and not filecmp.cmp(warehouse, study.warehouse_copy, shallow=False))
    )
    if not edited:
        log.unlink(missing_ok=True)
        return []
    kept = study.root / f"warehouse_edited_{datetime.now():%Y%m%d_%H%M%S}.duckdb"
    shutil.copy(warehouse, kept)
    if log.exists():
        log.replace(_log_of(kept))
    return [
        f"Someone had written into {warehouse.name}, so that version is kept as {kept.name}. "
        "Tables of your own last when they are models in the study's models/ folder."
    ]


def _log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")
