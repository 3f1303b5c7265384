"""The study that dbt is building, as Python models see it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import pyarrow as pa

from opihouse.building.loading import read_case_folders
from opihouse.building.project import PROJECT
from opihouse.building.store import Store
from opihouse.building.versions import code_version
from opihouse.files import digest
from opihouse.quoting import sql_text
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import StudyTables, read_study_tables
from opihouse.settings import Settings
from opihouse.study import FORMAT_VERSION, Study


@dataclass(frozen=True)
class Build:
    study: Study
    settings: Settings
    tables: StudyTables
    store: Store
    code_version: str

    current: ClassVar["Build"]

    @classmethod
    def open(cls, study: Study) -> "Build":
        """Read the study-wide files, so that a broken one stops the build before any model runs."""
        settings = read_settings(study)
        tables, code = read_study_tables(study, settings), code_version("opihouse", "opihouse_udfs")
        cls.current = cls(study, settings, tables, Store(study), code)
        return cls.current

    @cached_property
    def case_tables(self) -> dict[str, pa.Table]:
        return read_case_folders(self.study, self.settings, self.tables)

    @cached_property
    def sql_variables(self) -> str:
        """The statements that tell a cursor about the study."""
        return (
            f"set variable store = {sql_text(self.study.store.as_posix() + '/')};"
            f"set variable settings = {sql_text(self.settings.model_dump_json())};"
            f"set variable format_version = {FORMAT_VERSION};"
            f"set variable code_version = {sql_text(self.code_version)}"
        )

    def project_version(self) -> str:
        """Changes with anything but the study's data that a model's result depends on."""
        folders = [PROJECT / name for name in ("models", "macros", "seeds")] + [self.study.state / "packages"]
        files = _contents(folders, "*.sql", "*.py", "*.yml", "*.csv")
        return digest(self.code_version, self.settings.model_dump_json(), self.study.root, files)


def _contents(folders: list[Path], *patterns: str) -> str:
    files = (file for folder in folders for pattern in patterns for file in sorted(folder.rglob(pattern)))
    return digest(*((file.name, file.read_bytes()) for file in files))
