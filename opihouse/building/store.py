"""Immutable files that a build derives from recordings, each named by a key of its inputs."""

import json
import secrets
from collections.abc import Iterable
from pathlib import Path

from opihouse.building.swapping import delete_if_free
from opihouse.files import DRAFT_SUFFIX, digest, write_whole
from opihouse.study import Study


def case_key(case_id: str) -> str:
    """What the names of a case's files start with."""
    return digest(case_id)[:12]


def signature(study: Study, files: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Changes when a file does. Copying tools restore the modification time, but not the change time."""
    stats = [(study.relative(file), file.stat()) for file in files]
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]


class Store:
    """Hands out paths during a build, and deletes afterwards the files that nothing asked for."""

    def __init__(self, study: Study, code_version: str) -> None:
        self.root = study.store
        self._index = study.state / "store.json"
        self._code_version = code_version
        self._generation_file = study.state / "store_generation"
        self._generation = self._generation_file.read_text() if self._generation_file.exists() else ""
        self.claimed: set[str] = set()
        self._found: dict[str, set[str]] = {}

    def claim(self, folder: str, case_id: str, *inputs: object) -> Path:
        """The path, less any suffixes, of what `inputs` give for this case. It exists if already made."""
        name = f"{folder}/{case_key(case_id)}-{digest(self._code_version, self._generation, *inputs)}"
        self.claimed.add(name)
        if folder not in self._found:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
            self._found[folder] = {path.name for path in (self.root / folder).iterdir()}
        return self.root / name

    def had(self, path: Path) -> bool:
        """Whether a claimed file was there before this build. Asking the disk for each would be slow."""
        return path.name in self._found[path.parent.name]

    def name(self, path: Path) -> str:
        """A file's name in models, which stays the same when the study moves."""
        return f"{path.parent.name}/{path.name}"

    def renew(self) -> None:
        """Have every file made again, under a new name: the last warehouse still needs the old ones."""
        self._generation = secrets.token_hex(8)
        write_whole(self._generation_file, self._generation)

    def sweep(self) -> None:
        """Delete unclaimed files.

        A replaced file stays for one more build, since a reader of the last warehouse may be using it.
        """
        live_cases = {name.rpartition("-")[0] for name in self.claimed}
        previous = json.loads(self._index.read_text()) if self._index.exists() else []
        kept = self.claimed | {name for name in previous if name.rpartition("-")[0] in live_cases}
        for path in self.root.glob("*/*"):
            if self.name(path).partition(".")[0] not in kept or path.suffix == DRAFT_SUFFIX:
                delete_if_free(path)
        write_whole(self._index, json.dumps(sorted(self.claimed)))
