"""What the read function of a per-case folder hands to the loader."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from opihouse.errors import DataIssue

Row = dict[str, Any]


class Prepared(NamedTuple):
    row: Row
    """The recording's columns of its source table, as values that JSON can hold."""
    issues: list[DataIssue]
    description: str
    """For `opihouse check`: enough to see at a glance whether the file was understood."""
    save: Callable[[Path], None] | None = None
    """Writes each of its files in the store whole, named by this path and a suffix."""
