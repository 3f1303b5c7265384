"""Files that appear whole or not at all, and names for what they were made from."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_SUFFIX = ".draft"


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft to fill, which takes the place of `path` if nothing is raised."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


def digest(*parts: object) -> str:
    """A short name that changes with the `repr` of any part."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
