"""What erasing one case would remove, and what it would have to leave."""

import os
import re
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from opihouse.errors import BadFileError
from opihouse.readers.names import spelling_key
from opihouse.study import Study


@dataclass(frozen=True)
class Removal:
    description: str
    carry_out: Callable[[], object] = field(compare=False)


@dataclass
class Plan:
    study: Study
    case_id: str
    other_cases: Collection[str]
    surgeons: set[str] = field(default_factory=set)
    """Whoever the case is credited to, in any place that still knows it."""
    removals: list[Removal] = field(default_factory=list)
    left: list[str] = field(default_factory=list)

    def is_named_by(self, text: str | None) -> bool:
        """As in a build, another spelling counts unless it could be another case's."""
        return text == self.case_id or (text is not None and spelling_key(text) == self._own_key)

    @cached_property
    def _own_key(self) -> str | None:
        key = spelling_key(self.case_id)
        return None if key in map(spelling_key, self.other_cases) else key

    @cached_property
    def mention(self) -> str | None:
        """A pattern for the id as a word in any text, or None where it would match every other number."""
        if re.fullmatch(r"[\d.]{,5}|\w", self.case_id):
            return None
        return rf"(?i)(?:^|[^a-z0-9]){re.escape(self.case_id)}(?:$|[^a-z0-9])"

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
    draft = target.with_name(f".{target.name}.erasing")
    try:
        with draft.open("wb") as file:
            shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
