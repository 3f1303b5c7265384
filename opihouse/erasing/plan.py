"""What erasing one case would remove, and what it would have to leave."""

import os
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from opihouse.erasing.id_search import IdSearch
from opihouse.errors import BadFileError
from opihouse.files import written_whole
from opihouse.readers.names import id_key, spelling_key
from opihouse.study import Study


@dataclass(frozen=True)
class Removal:
    description: str
    carry_out: Callable[[], object] = field(compare=False)


@dataclass
class ErasurePlan:
    study: Study
    case_id: str
    other_cases: Collection[str]
    surgeons: set[str] = field(default_factory=set)
    """Whoever the case is credited to, in any place that still knows it."""
    removals: list[Removal] = field(default_factory=list)
    left: list[str] = field(default_factory=list)

    def is_named_by(self, text: str | None) -> bool:
        """As in a build, another spelling counts unless it could be another case's."""
        return text is not None and spelling_key(text) == spelling_key(self.case_id) and self._is_free(text)

    def may_be_named_by(self, text: str | None) -> bool:
        """Also as a spreadsheet may have changed the id, such as 7 for 007, unless that is another case's."""
        return text is not None and id_key(text) == id_key(self.case_id) and self._is_free(text)

    def _is_free(self, text: str) -> bool:
        return text == self.case_id or spelling_key(text) not in self.other_keys

    @cached_property
    def other_keys(self) -> set[str]:
        return set(map(spelling_key, self.other_cases))

    @cached_property
    def search(self) -> IdSearch:
        return IdSearch(self.case_id, self.other_cases)

    def delete(self, path: Path, what: str) -> None:
        _check_writable(self.study, path, path.parent)
        name = self.study.relative(path)
        self.removals.append(Removal(f"{name}: {what}", lambda: delete(path)))
        if path.is_symlink():
            self.left.append(f"{path.resolve()}: {name} is only a link to it.")
        elif path.is_file() and path.stat().st_nlink > 1:
            self.left.append(f"The other names (hard links) of {name}.")

    def rewrite(self, contents: dict[Path, bytes], description: str) -> None:
        for path in contents:
            _check_writable(self.study, path, path, path.resolve().parent)

        def write_all() -> None:
            for path, content in contents.items():
                _write(path, content)

        self.removals.append(Removal(description, write_all))


def delete(path: Path) -> None:
    """A link goes, and never what it points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _check_writable(study: Study, path: Path, *needed: Path) -> None:
    if not all(os.access(each, os.W_OK) for each in needed):
        raise BadFileError(study.relative(path), "It or its folder is read-only.", "Allow writing to it.")


def _write(path: Path, content: bytes) -> None:
    target = path.resolve()  # A table may be a link.
    with written_whole(target) as draft, draft.open("wb") as file:
        shutil.copymode(target, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
