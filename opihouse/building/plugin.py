"""The dbt-duckdb plugin that locks the study, and gives SQL its functions and variables."""

import os
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError
from duckdb import DuckDBPyConnection

from opihouse.building.garbage import collect_rarely
from opihouse.building.lifecycle import Lifecycle
from opihouse.building.own_models import mirror_own_models
from opihouse.building.session import session_variables
from opihouse.building.state import take_state
from opihouse.errors import OpihouseError
from opihouse.jobs import run_jobs
from opihouse.quoting import sql_text
from opihouse.study import STUDY_VARIABLE, Study
from opihouse_udfs import sql_functions


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        collect_rarely()
        try:
            self.study = _chosen_study()
            self.lock = take_state(self.study)
            self.variables = session_variables(self.study)
            are_models_stale = mirror_own_models(self.study)
        except (OpihouseError, OSError) as error:
            raise DbtRuntimeError(str(error)) from None
        if are_models_stale:
            raise DbtRuntimeError(
                "The study's own models changed after dbt had read them. Run the command again, "
                "or use `opihouse build`, which picks them up at once."
            )

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        # What does not fit in memory stays in the study.
        conn.execute(f"set temp_directory = {sql_text(self.study.state / 'spilled')}")
        sql_functions.register(conn, run_jobs)
        lifecycle = Lifecycle(self.study, conn, self.variables)
        conn.create_function("start_build", lifecycle.start, side_effects=True)
        conn.create_function("finish_build", lifecycle.finish, side_effects=True)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        cursor.execute(f"{self.variables}; use work")


def _chosen_study() -> Study:
    if STUDY_VARIABLE in os.environ:
        return Study.at(os.environ[STUDY_VARIABLE])

    from opihouse.demo import create_demo

    create_demo(Path("demo_study"))
    return Study.at("demo_study")
