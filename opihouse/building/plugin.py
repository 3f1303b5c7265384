"""The dbt-duckdb plugin that opens the study and gives SQL its functions and variables."""

import os
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError
from duckdb import DuckDBPyConnection

from opihouse.api import sql_text
from opihouse.building.context import Build
from opihouse.building.lifecycle import Lifecycle
from opihouse.building.own_models import mirror_own_models
from opihouse.building.state import take_state
from opihouse.building.tuning import tune_process
from opihouse.errors import OpihouseError
from opihouse.study import FORMAT_VERSION, Study
from opihouse_udfs import sql_functions


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        assert self.creds is not None
        tune_process()
        root = Path(os.environ.get("OPIHOUSE_STUDY", "demo_study"))
        try:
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
            self.build = Build.open(study)
        except (OpihouseError, OSError) as error:
            raise DbtRuntimeError(str(error)) from None
        # Set here, since the profile would read a path with # or ? in it as a URL.
        self.creds.path = str(study.work_database)
        self.set_variables = (
            f"set variable store = {sql_text(study.store.as_posix() + '/')};"
            f"set variable settings = {sql_text(self.build.settings.model_dump_json())};"
            f"set variable format_version = {FORMAT_VERSION};"
            f"set variable code_version = {sql_text(self.build.code_version)}"
        )

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        sql_functions.register(conn)
        lifecycle = Lifecycle(self.build, conn)
        conn.create_function("start_build", lifecycle.start, side_effects=True)
        conn.create_function("finish_build", lifecycle.finish, side_effects=True)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        cursor.execute(self.set_variables)
