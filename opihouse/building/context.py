"""The study that dbt is building, as Python models see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import opihouse
import opihouse_udfs
from opihouse.building.project import PROJECT
from opihouse.building.store import Store, digest
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import StudyTables, read_study_tables
from opihouse.settings import Settings
from opihouse.study import Study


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
        code = _code_version()
        cls.current = cls(study, settings, read_study_tables(study, settings), Store(study, code), code)
        return cls.current

    def project_version(self) -> str:
        """Changes with anything but the study's data that a model's result depends on."""
        folders = [PROJECT / name for name in ("models", "macros", "seeds")] + [self.study.state / "packages"]
        files = _contents(folders, "*.sql", "*.py", "*.yml", "*.csv")
        return digest(self.code_version, self.settings.model_dump_json(), self.study.root, files)


def _code_version() -> str:
    """Changes with any Python that computes a cached value, so that no cache outlives a fix."""
    return digest(
        _contents([Path(package.__file__ or "").parent for package in (opihouse, opihouse_udfs)], "*.py")
    )


def _contents(folders: list[Path], *patterns: str) -> str:
    files = (file for folder in folders for pattern in patterns for file in sorted(folder.rglob(pattern)))
    return digest(*((file.name, file.read_bytes()) for file in files))
