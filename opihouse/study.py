"""Where things are in a study folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from opihouse.errors import OpihouseError

# Of the state folder and the warehouse. A build refuses a newer format and rebuilds an older one.
FORMAT_VERSION = 3
IMPORTS_FOLDER = "imported"
# Names the study for plain `dbt`.
STUDY_VARIABLE = "OPIHOUSE_STUDY"


@dataclass(frozen=True)
class Study:
    root: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "Study":
        """The study in a folder that already exists."""
        root = Path(path).expanduser().resolve()
        if not root.is_dir():
            raise OpihouseError(f"There is no study folder at {root}. `opihouse init` starts one.")
        return cls(root)

    @property
    def settings_file(self) -> Path:
        return self.root / "study.yml"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def edited_warehouses(self) -> list[Path]:
        """Earlier warehouses, which builds kept for what users had written into them."""
        return sorted(self.root.glob("warehouse_edited_*.duckdb"))

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def results(self) -> Path:
        """Training and validation runs, which a build cannot recreate."""
        return self.root / "results"

    @property
    def state(self) -> Path:
        """Everything here can be recreated by a build."""
        return self.root / ".opihouse"

    @property
    def warehouse_copy(self) -> Path:
        """The warehouse as last published, which no user's client ever holds open."""
        return self.state / "published.duckdb"

    @property
    def published_marker(self) -> Path:
        """Present only while the built-in tables of the work database are those of the published build.

        It lists any of the user's models that have failed since.
        """
        return self.state / "work_is_published"

    @property
    def dbt_parse(self) -> Path:
        """Where dbt keeps the parsed project, among its other output."""
        return self.state / "target" / "partial_parse.msgpack"

    @property
    def work_database(self) -> Path:
        """Where dbt builds, out of readers' sight."""
        return self.state / "work.duckdb"

    @property
    def store(self) -> Path:
        """Traces and other per-recording files, which models name relative to this folder."""
        return self.state / "store"

    def relative(self, path: Path) -> str:
        """A file's name as messages show it."""
        # Bytes that are not UTF-8 could be neither printed nor stored.
        return os.fsencode(path.relative_to(self.root).as_posix()).decode(errors="backslashreplace")
