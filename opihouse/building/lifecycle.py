"""Decides, around a dbt command, whether its work may be published."""

import atexit
import json

import duckdb
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from opihouse.building.context import Build
from opihouse.building.edits import delete_unedited_copies, is_as_published
from opihouse.building.publishing import publish
from opihouse.building.residue import Residue
from opihouse.building.state import compact
from opihouse.building.store import names_in_use
from opihouse.building.summary import summarise
from opihouse.errors import OpihouseError
from opihouse.files import write_whole
from opihouse.results import cases_in_runs

NOT_PUBLISHED = (
    "The warehouse is unchanged. It is published by a `dbt build` that covers every model, "
    "or only your own, and in which nothing fails."
)


class Lifecycle:
    def __init__(self, build: Build, connection: duckdb.DuckDBPyConnection) -> None:
        self.build, self.connection = build, connection
        self.marker = build.study.published_version
        self.version = build.project_version()
        self.published_version = ""
        self.residue = Residue(build)
        with connection.cursor() as cursor:
            self.is_database_new = not cursor.execute("show tables").fetchall()

    def start(self, renew_store: bool) -> bool:
        """Say whether the work database is what this same project and these settings last published."""
        self.published_version = self.marker.read_text() if self.marker.exists() else ""
        self.marker.unlink(missing_ok=True)
        self.residue.start(self.is_database_new)
        if renew_store:
            self.build.store.renew()
        return self.published_version == self.version

    def finish(self, outcome_json: str) -> str:
        """Publish if it is safe to. Returns JSON with a `message` or an `error`, for dbt to show."""
        outcome = json.loads(outcome_json)
        complete = outcome["built_ins_run"] == outcome["built_ins"]
        only_own_models = self.published_version and not outcome["built_ins_run"]
        if only_own_models:
            write_whole(self.marker, self.published_version)
        if not (outcome["command"] == "build" and outcome["succeeded"] and (complete or only_own_models)):
            return json.dumps({"message": NOT_PUBLISHED})
        changed = outcome["changed"] or not all(mart["built_in"] for mart in outcome["marts"])
        try:
            with self.connection.cursor() as cursor:
                cursor.execute(self.build.sql_variables)
                notes = []
                delete_unedited_copies(self.build.study)
                if changed or not is_as_published(self.build.study):
                    notes = publish(cursor, self.build, outcome["marts"], outcome["macros"])
                if complete:
                    self.build.store.sweep(names_in_use(cursor))
                    has_dropped = self._drop_removed(cursor, outcome["relations"])
                    if self.residue.is_left(cursor, self.version) or has_dropped:
                        atexit.register(self._compact)
                        notes += self._removed_cases_kept(cursor)
                    else:
                        self.residue.note_clean()
                    write_whole(self.marker, self.version)
                return json.dumps({"message": "\n".join([summarise(cursor, self.build), *notes])})
        except (duckdb.Error, OSError, OpihouseError) as error:
            return json.dumps({"error": f"The warehouse could not be published: {error}"})

    def _drop_removed(self, cursor: duckdb.DuckDBPyConnection, relations: list[str]) -> bool:
        """Drop the tables of deleted models, and say whether there were any."""
        statements = cursor.execute(
            """select format('drop table "{}"', replace(table_name, '"', '""')) from duckdb_tables()
            where database_name = 'work' and schema_name = 'main' and not list_contains(?, table_name)""",
            [relations],
        ).fetchall()
        for (statement,) in statements:
            cursor.execute(statement)
        return bool(statements)

    def _removed_cases_kept(self, cursor: duckdb.DuckDBPyConnection) -> list[str]:
        """A build cannot make a run again, so it changes none."""
        present = {case_id for (case_id,) in cursor.execute("select case_id from dim_cases").fetchall()}
        if not (removed := sorted(cases_in_runs(self.build.study) - present)):
            return []
        return [
            f"results/ still holds values of {len(removed)} case(s) that the study no longer has "
            f"({', '.join(removed[:3])}{', ...' * (len(removed) > 3)}). `opihouse erase` removes them."
        ]

    def _compact(self) -> None:
        DuckDBConnectionManager.env().close()
        compact(self.build.study, self.build.study.work_database)
        self.residue.note_clean()
