"""Erases a case from the warehouse, from the copies that hold users' own tables, and from the state."""

import json
import re
from functools import partial
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from opihouse.api import OFFLINE, connect
from opihouse.building.edits import is_untouched, keep_warehouse, log_of
from opihouse.building.project import PROJECT
from opihouse.building.publishing import OLDEST_READER
from opihouse.building.seal import HERE, table_names
from opihouse.building.state import compact
from opihouse.building.store import case_key
from opihouse.erasing.id_search import IdSearch
from opihouse.erasing.plan import ErasurePlan, Removal, delete
from opihouse.errors import BadFileError, OpihouseError
from opihouse.quoting import sql_text
from opihouse.results import ERASED

# Their sentences name other cases and their files.
MESSAGE_TABLES = ('"main"."fct_data_issues"', '"main"."fct_holds"')
SCRUBBED = "the case's rows in every table, and the statistics that were computed with them"
OWN_TABLES = "what you made of the case in tables of your own that have no case_id column"
LOOKUPS = f"""
select function_name, array_to_string(parameters, ', '), macro_definition from duckdb_functions()
where {HERE} and schema_name = 'traces' and function_name in ('recording', 'grid')
"""


def plan_copies(plan: ErasurePlan) -> None:
    for path in plan.study.edited_warehouses:
        if _holds_case(plan, path):
            plan.removals.append(Removal(f"{path.name}: {SCRUBBED}", partial(_scrub, plan, path)))
            plan.left.append(f"{path.name}: {OWN_TABLES}.")


def is_in_warehouse(plan: ErasurePlan) -> bool:
    return plan.study.warehouse.exists() and _holds_case(plan, plan.study.warehouse)


def plan_warehouse(plan: ErasurePlan) -> None:
    study = plan.study
    if study.warehouse.exists():
        is_edited = not is_untouched(study)
        description = f"{study.warehouse.name}: the whole file, which is then built again"
        if is_edited:
            description += f". You wrote into it, so a warehouse_edited_ copy is kept, less {SCRUBBED}"
            plan.left.append(f"In the new warehouse_edited_ copy: {OWN_TABLES}.")
        if study.warehouse.is_symlink():
            plan.left.append(f"{study.warehouse.resolve()}: {study.warehouse.name} is only a link to it.")
        plan.removals.append(Removal(description, lambda: _delete_warehouse(plan, is_edited)))
    description = f"{study.state.name}: the work database, the warehouse's copy and the case's samples"
    plan.removals.append(Removal(description, lambda: _clear_state(plan)))


def _holds_case(plan: ErasurePlan, database: Path) -> bool:
    """Also notes its surgeon."""
    try:
        with connect(database) as connection:
            found = connection.execute("select surgeon_id from dim_cases where case_id = ?", [plan.case_id])
            plan.surgeons |= {surgeon for (surgeon,) in found.fetchall() if surgeon}
            return any(plan.case_id in case_ids for case_ids in _cases_by_table(connection).values())
    except (OpihouseError, duckdb.Error) as error:
        remedy = "Close the program that has it open, or delete the file if it is damaged."
        raise BadFileError(database.name, f"It cannot be read ({error}).", remedy) from error


def _cases_by_table(connection: DuckDBPyConnection) -> dict[str, set[str]]:
    """The ids in each table that has a column case_id."""
    query = "select distinct case_id::varchar from {} where case_id is not null"
    return {
        table: {case_id for (case_id,) in connection.execute(query.format(table)).fetchall()}
        for table in table_names(connection)
        if "case_id" in map(str.lower, connection.sql(f"from {table}").columns)
    }


def _delete_rows(plan: ErasurePlan, connection: DuckDBPyConnection) -> None:
    cases = _cases_by_table(connection)
    # An old copy may know cases that the study no longer lists.
    known = {case_id for case_ids in cases.values() for case_id in case_ids if not plan.is_named_by(case_id)}
    search = IdSearch(plan.case_id, {*plan.other_cases, *known})
    for table in cases:
        connection.execute(f"delete from {table} where case_id::varchar = ?", [plan.case_id])
        if table in MESSAGE_TABLES and not search.is_short:
            connection.execute(
                f"delete from {table} as whole_row where whole_row::varchar in (select unnest(?::varchar[]))",
                [_rows_that_mention(search, connection, table)],
            )
    # In opihouse's own tables over many cases, a group of one still shows the case's values.
    facts = {f'"main"."{path.stem}"' for path in (PROJECT / "models" / "marts").rglob("fct_*")}
    for table in facts.intersection(table_names(connection)).difference(cases):
        connection.execute(f"delete from {table}")


def _rows_that_mention(search: IdSearch, connection: DuckDBPyConnection, table: str) -> list[str]:
    rows = connection.execute(
        f"select whole_row::varchar from {table} as whole_row "
        "where contains(lower(whole_row::varchar), lower(?))",
        [search.case_id],
    )
    return [text for (text,) in rows.fetchall() if search.is_word_of(text)]


def _mentions(plan: ErasurePlan, connection: DuckDBPyConnection, table: str) -> bool:
    if not plan.search.is_short:
        return bool(_rows_that_mention(plan.search, connection, table))
    return any(
        connection.execute(f"from {table} where #{at} = ? limit 1", [plan.case_id]).fetchall()
        for at, column_type in enumerate(connection.sql(f"from {table}").types, 1)
        if str(column_type) == "VARCHAR"
    )


def tables_that_mention(plan: ErasurePlan, database: Path) -> list[str]:
    """In any DuckDB file, and not only in a warehouse."""
    with duckdb.connect(config=dict(OFFLINE)) as connection:
        connection.execute(f"attach {sql_text(database)} as searched (type duckdb, read_only); use searched")
        cases = _cases_by_table(connection)
        return [
            table.replace('"', "").removeprefix("main.")
            for table in table_names(connection)
            if any(map(plan.may_be_named_by, cases.get(table, ()))) or _mentions(plan, connection, table)
        ]


def _scrub(plan: ErasurePlan, database: Path) -> None:
    key = re.escape(json.dumps(plan.case_id, ensure_ascii=False)[1:-1].replace("'", "''"))
    try:
        with duckdb.connect(config=dict(OFFLINE)) as connection:
            connection.execute(f"attach {sql_text(database)} as warehouse; use warehouse; begin")
            _delete_rows(plan, connection)
            # It names the case, and cannot be read without the case's file.
            connection.execute("drop view if exists fct_samples")
            for name, parameters, body in connection.execute(LOOKUPS).fetchall():
                body = re.sub(f'(?<=["/]){key}(?=":)', ERASED, body)
                connection.execute(f"create or replace macro traces.{name}({parameters}) as {body}")
            connection.execute("commit")
        compact(plan.study, database, f"storage_version '{OLDEST_READER}'")
    except duckdb.Error as error:
        remedy = "Copy out what you need, delete the file, and run the command again."
        raise BadFileError(database.name, f"The case cannot be taken out of it ({error}).", remedy) from error


def _delete_warehouse(plan: ErasurePlan, is_edited: bool) -> None:
    kept = keep_warehouse(plan.study) if is_edited else None
    delete(plan.study.warehouse)
    delete(log_of(plan.study.warehouse))
    if kept and _holds_case(plan, kept):
        _scrub(plan, kept)


def _clear_state(plan: ErasurePlan) -> None:
    """All but the other cases' store files, which take longest to make again."""
    study = plan.study
    for path in study.state.iterdir():
        if path != study.store and path.suffix != ".lock" and path.name not in ("format", "store_generation"):
            delete(path)
    others = set(map(case_key, plan.other_cases))
    for path in study.store.glob("*/*"):
        if path.name.partition("-")[0] not in others:
            delete(path)
