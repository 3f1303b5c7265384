"""The dbt-duckdb plugin that opens the study and gives SQL its functions and variables."""

import os
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError
from duckdb import DuckDBPyConnection

from opihouse.building import runner
from opihouse.building.context import Build
from opihouse.building.lifecycle import Lifecycle
from opihouse.building.own_models import mirror_own_models
from opihouse.building.state import take_state
from opihouse.errors import OpihouseError
from opihouse.jobs import run_jobs
from opihouse.study import Study
from opihouse_udfs import sql_functions


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        assert self.creds is not None
        try:
            self.build = runner.opened_build or _open_study()
        except (OpihouseError, OSError) as error:
            raise DbtRuntimeError(str(error)) from None
        # Set here, since the profile would read a path with # or ? in it as a URL.
        self.creds.path = str(self.build.study.work_database)

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        sql_functions.register(conn, run_jobs)
        lifecycle = Lifecycle(self.build, conn)
        conn.create_function("start_build", lifecycle.start, side_effects=True)
        conn.create_function("finish_build", lifecycle.finish, side_effects=True)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        cursor.execute(self.build.sql_variables)


def _open_study() -> Build:
    root = Path(os.environ.get("OPIHOUSE_STUDY", "demo_study"))
    if "OPIHOUSE_STUDY" not in os.environ:
        from opihouse.demo import create_demo

        create_demo(root)
    study = Study.at(root)
    take_state(study)
    if mirror_own_models(study):
        raise OpihouseError(
            "The study's own models changed after dbt had read them. Run the command again, "
            "or use `opihouse build`, which picks them up at once."
        )
    return Build.open(study)
