"""Immutable files that a build derives from recordings, each named by a key of its inputs."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opihouse.building.swapping import delete_if_free
from opihouse.files import DRAFT_SUFFIX, digest, write_whole
from opihouse.study import Study


def case_key(case_id: str) -> str:
    """What the names of a case's files start with."""
    return digest(case_id)[:12]


@dataclass(frozen=True)
class Store:
    study: Study

    @property
    def _generation_file(self) -> Path:
        return self.study.state / "store_generation"

    def path(self, kind: str, case_id: str, *inputs: object) -> Path:
        """The path, less any suffixes, of what `inputs` give for this case. One is the code's version."""
        generation = self._generation_file.read_text() if self._generation_file.exists() else ""
        return self.study.store / kind / f"{case_key(case_id)}-{digest(generation, *inputs)}"

    def name(self, path: Path) -> str:
        """A file's name in models, which stays the same when the study moves."""
        return f"{path.parent.name}/{path.name}"

    def renew(self) -> None:
        """Have every file made again, under a new name: the last warehouse still needs the old ones."""
        write_whole(self._generation_file, secrets.token_hex(8))

    def sweep(self, names_in_use: Iterable[str]) -> None:
        """Delete all but the files that have these names, whatever their suffixes.

        A replaced file stays for one more build, since a reader of the last warehouse may be using it.
        That of a removed case or recording goes at once.
        """
        index = self.study.state / "store.json"
        used = {name.partition(".")[0] for name in names_in_use}
        live_cases = {name.rpartition("-")[0] for name in used}
        previous = json.loads(index.read_text()) if index.exists() else []
        kept = used | {name for name in previous if name.rpartition("-")[0] in live_cases}
        for path in self.study.store.glob("*/*"):
            if self.name(path).partition(".")[0] not in kept or path.suffix == DRAFT_SUFFIX:
                delete_if_free(path)
        write_whole(index, json.dumps(sorted(used)))
