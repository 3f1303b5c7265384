"""Decides, around a dbt command, whether its work may be published."""

import atexit
import json
from dataclasses import dataclass

import duckdb
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from opihouse.building.context import Build
from opihouse.building.publishing import publish
from opihouse.building.state import compact_work_database
from opihouse.building.summary import summarise

NOT_PUBLISHED = (
    "The warehouse is unchanged. It is published by a `dbt build` that covers every model, "
    "or only your own, and in which nothing fails."
)


@dataclass
class Lifecycle:
    build: Build
    connection: duckdb.DuckDBPyConnection
    was_consistent: bool = False

    def __post_init__(self) -> None:
        # Present only while every table in the work database is from the same tested build.
        self.marker = self.build.study.state / "consistent"

    def start(self, clear_store: bool) -> bool:
        self.was_consistent = self.marker.exists()
        self.marker.unlink(missing_ok=True)
        if clear_store:
            self.build.store.clear()
        return True

    def finish(self, outcome_json: str) -> str:
        """Publish if it is safe to. Returns JSON with a `message` or an `error`, for dbt to show."""
        outcome = json.loads(outcome_json)
        complete = outcome["built_ins_run"] == outcome["built_ins"]
        only_own_models = self.was_consistent and not outcome["built_ins_run"]
        if not outcome["succeeded"] or not (complete or only_own_models):
            return json.dumps({"message": NOT_PUBLISHED})
        self.marker.touch()
        if outcome["command"] != "build":
            return json.dumps({"message": NOT_PUBLISHED})
        try:
            with self.connection.cursor() as cursor:
                cursor.execute("set variable settings = ?", [self.build.settings.model_dump_json()])
                notes = publish(cursor, self.build.study, outcome["marts"], outcome["macros"])
                if complete and (self.build.store.sweep() | self._drop_removed(cursor, outcome["relations"])):
                    atexit.register(self._compact)
                return json.dumps({"message": "\n".join([summarise(cursor, self.build), *notes])})
        except (duckdb.Error, OSError) as error:
            return json.dumps({"error": f"The warehouse could not be published: {error}"})

    def _drop_removed(self, cursor: duckdb.DuckDBPyConnection, relations: list[str]) -> bool:
        """Drop the tables of deleted models, and say whether they or any case went since the last build."""
        statements = cursor.execute(
            """select format('drop table "{}"', replace(table_name, '"', '""')) from duckdb_tables()
            where database_name = 'work' and schema_name = 'main' and not list_contains(?, table_name)""",
            [[*relations, "built_cases"]],
        ).fetchall()
        for (statement,) in statements:
            cursor.execute(statement)
        cursor.execute("create table if not exists built_cases (case_id varchar)")
        gone = cursor.execute("from built_cases anti join dim_cases using (case_id)").fetchall()
        cursor.execute("create or replace table built_cases as select case_id from dim_cases")
        return bool(statements or gone)

    def _compact(self) -> None:
        DuckDBConnectionManager.env().close()
        compact_work_database(self.build.study)
