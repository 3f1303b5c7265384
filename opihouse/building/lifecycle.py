"""What happens around a dbt command: the sources are loaded before it, and its work is published after it.

The hooks in `macros/build_hooks.sql` call `start` and `finish` as SQL functions. Both take JSON, and return
JSON with any `message` or `error` for dbt to show.
"""

import json
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from opihouse.building.edits import delete_unedited_copies
from opihouse.building.publishing import publish
from opihouse.building.sources import load_sources, names_in_use, read_sources
from opihouse.building.state import compact
from opihouse.building.store import Store
from opihouse.building.summary import summarise
from opihouse.errors import OpihouseError
from opihouse.files import write_whole
from opihouse.quoting import sql_name
from opihouse.results import cases_in_runs
from opihouse.study import Study

FAILURES = (duckdb.Error, OSError, OpihouseError)
NOT_PUBLISHED = (
    "The warehouse is unchanged. It is published by a `dbt build` that covers every model, "
    "or only your own other than own_metrics, and only while none of them has failed."
)
# What `opihouse dbt` leaves that names cases and columns.
DBT_ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "static_index.html")
# dbt names a model's own schema `main_<name>`. The others hold the sources.
OTHER_RELATIONS = """
select if(table_type = 'VIEW', 'view', 'table'), table_schema, table_name from information_schema.tables
where table_catalog = 'work' and starts_with(table_schema, 'main')
    and not list_contains(?, lower(table_schema || '.' || table_name))
"""


class Lifecycle:
    def __init__(self, study: Study, connection: DuckDBPyConnection, variables: str) -> None:
        self.study, self.connection, self.variables = study, connection, variables
        # Those of the user's models that were run since the last whole build, but not built with success.
        # None if the built-in ones are not as they were published.
        self.unfit_models: set[str] | None = None

    def start(self, request_json: str) -> str:
        request = json.loads(request_json)
        try:
            if request["load_sources"]:
                with self._cursor() as work:
                    sources = read_sources(self.study, full_refresh=request["full_refresh"])
                    load_sources(work, self.study, sources)
        except FAILURES as error:
            return json.dumps({"error": str(error)})
        marker = self.study.published_marker
        self.unfit_models = set(json.loads(marker.read_text() or "[]")) if marker.exists() else None
        marker.unlink(missing_ok=True)
        return json.dumps({})

    def finish(self, outcome_json: str) -> str:
        """Publish after a whole build, or after only the user's own models were built on the last one."""
        outcome = json.loads(outcome_json)
        run, models = set(outcome["run"]), set(outcome["models"])
        is_whole, is_only_own = run >= {*outcome["built_ins"], *models}, False
        if self.unfit_models is not None and run.isdisjoint(outcome["built_ins"]):
            unfit = models & (self.unfit_models - run if outcome["succeeded"] else self.unfit_models | run)
            write_whole(self.study.published_marker, json.dumps(sorted(unfit)))
            is_only_own = not unfit
        if not (outcome["succeeded"] and (is_whole or is_only_own)):
            return json.dumps({"message": NOT_PUBLISHED})
        try:
            return json.dumps({"message": "\n".join(self._publish(outcome, is_whole))})
        except FAILURES as error:
            return json.dumps({"error": f"The warehouse could not be published: {error}"})

    def _publish(self, outcome: dict[str, Any], is_whole: bool) -> list[str]:
        with self._cursor() as work:
            delete_unedited_copies(self.study)
            notes = publish(work, self.study, self.variables, outcome["marts"], outcome["macros"])
            lines = [f"Published the warehouse: {self.study.warehouse}", *summarise(work), *notes]
            if is_whole:
                try:
                    lines += self._removed_cases_kept(work)
                    self._clean_up(work, [name.lower() for name in outcome["relations"].values()])
                except FAILURES as error:
                    lines.append(
                        f"Until the next build, .opihouse/ may keep what the study has lost: {error}"
                    )
        return lines

    def _clean_up(self, work: DuckDBPyConnection, relations: list[str]) -> None:
        """Leave nothing of a case, a column or a model that the study no longer has."""
        Store(self.study).sweep(names_in_use(work))
        for name in DBT_ARTIFACTS:
            self.study.dbt_parse.with_name(name).unlink(missing_ok=True)
        for kind, schema, name in work.execute(OTHER_RELATIONS, [relations]).fetchall():
            work.execute(f"drop {kind} {sql_name(schema)}.{sql_name(name)}")
        work.execute("use memory; detach work")
        compact(self.study, self.study.work_database)
        self.study.published_marker.touch()

    def _removed_cases_kept(self, work: DuckDBPyConnection) -> list[str]:
        """A build cannot make a run again, so it changes none."""
        present = {case_id for (case_id,) in work.execute("select case_id from dim_cases").fetchall()}
        if not (removed := sorted(cases_in_runs(self.study) - present)):
            return []
        return [
            f"results/ still holds values of {len(removed)} case(s) that the study no longer has "
            f"({', '.join(removed[:3])}{', ...' * (len(removed) > 3)}). `opihouse erase` removes them."
        ]

    def _cursor(self) -> DuckDBPyConnection:
        return self.connection.cursor().execute(f"{self.variables}; use work")
