"""Problems that are the user's to fix, worded for the user."""

from dataclasses import dataclass
from typing import Literal


class OpihouseError(Exception):
    """Shown as its message alone, without a traceback."""


@dataclass(frozen=True)
class DataIssue:
    """One row of `fct_data_issues`.

    An `error` kept a case or row out of the results, a `warning` kept some values out or needs a look,
    and `info` was put right without doubt. `file` is relative to the study, with forward slashes.
    `cause` and `remedy` are whole sentences.
    """

    severity: Literal["error", "warning", "info"]
    file: str
    cause: str
    remedy: str
    line: int | None = None
    case_id: str | None = None

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause} {self.remedy}"


class BadFileError(OpihouseError):
    """A file that cannot be used at all."""

    def __init__(self, file: str, cause: str, remedy: str, line: int | None = None) -> None:
        super().__init__(file, cause, remedy, line)
        self.issue = DataIssue("error", file, cause, remedy, line)

    def __str__(self) -> str:
        return str(self.issue)
