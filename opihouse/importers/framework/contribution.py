"""What an importer has found, before any of it touches the study."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from opihouse.errors import BadFileError, OpihouseError
from opihouse.importers.framework.ledger import Ledger
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study

Cell = str | int | float | None
Row = dict[str, Cell]
# Users open study tables in spreadsheets, which would run such text. A label like "-1" is harmless.
FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.DOTALL)
FLAGS = {"case_id": "--case", "annotator_id": "--annotator", "topics": "--topic", "clock": "--clock"}


@dataclass(frozen=True)
class Options:
    case_id: str | None = None
    annotator_id: str | None = None
    restore: bool = False
    topics: tuple[str, ...] = ()
    clock: str | None = None

    def refuse_all_but(self, known: Collection[str]) -> None:
        for name, flag in FLAGS.items():
            if getattr(self, name) and name not in known:
                raise OpihouseError(f"{flag} does not apply to this format. Leave it out.")


@dataclass
class ImportReport:
    added: Counter[str] = field(default_factory=Counter)
    """Rows by table, and files by folder."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each trial or file that was left out."""
    notes: list[str] = field(default_factory=list)
    already_present: int = 0
    removed_since: int = 0

    def __str__(self) -> str:
        counts = ", ".join(f"{name} {count:,}" for name, count in self.added.items() if count)
        lines = [f"Added: {counts}." if counts else "Nothing new to add."]
        if self.already_present:
            lines.append(f"Rows and files already in the study, left as they are: {self.already_present:,}.")
        if self.removed_since:
            lines.append(
                f"Rows and files imported earlier that you have since renamed or deleted: "
                f"{self.removed_since:,}. --restore brings them back."
            )
        lines += self.notes
        if self.skipped:
            lines.append(f"Skipped {len(self.skipped):,}:")
            lines += [f"  {name}: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)


class Contribution:
    def __init__(self, study: Study, staging: Path, options: Options) -> None:
        self.study = study
        self.settings = read_settings(study)
        self.staging = staging
        self.options = options
        self.ledger = Ledger(study.root)
        self.report = ImportReport()
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.files: list[str] = []
        self._stems: dict[PurePosixPath, set[str]] = {}

    def add_row(self, table: str, /, **cells: Cell) -> None:
        """Add a row to a study table, such as `cases`. A case or surgeon may be given repeatedly."""
        for name, cell in cells.items():
            if isinstance(cell, str) and FORMULA.match(cell):
                cells[name] = f"'{cell}"
                self.note(
                    f"{cell!r} gained a leading apostrophe, so that no spreadsheet runs it as a formula."
                )
        self.rows[table].append({name: None if cell == "" else cell for name, cell in cells.items()})

    def add_file(self, relative: str, write: Callable[[Path], object]) -> None:
        """Add a recording, such as `eeg/7.edf`. `write` is called at once, and only if the study lacks it."""
        name = PurePosixPath(relative)
        if len(name.parts) != 2 or name.is_absolute() or ".." in name.parts or set(relative) & set("\\:"):
            raise OpihouseError(f"{relative!r} cannot be the name of a file in a study.")
        # The user may have converted it to another file type.
        if name.parent not in self._stems:
            self._stems[name.parent] = {path.stem for path in (self.study.root / name.parent).glob("*")}
        if name.stem in self._stems[name.parent] or (self.study.root / name).exists():
            self.report.already_present += 1
        elif self.ledger.record("file", relative) and not self.options.restore:
            self.report.removed_since += 1
        elif relative not in self.files:
            (self.staging / name.parent).mkdir(exist_ok=True)
            write(self.staging / name)
            self.files.append(relative)
            self.report.added[name.parts[0]] += 1
        self.ledger.record("file", relative)

    def skip(self, name: object, reason: str) -> None:
        self.report.skipped[str(name)] = reason

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    @contextmanager
    def skipping_bad_file(self) -> Iterator[None]:
        """Let a `BadFileError` in the block cost that file alone, with the rows added in the block."""
        counts = {table: len(rows) for table, rows in self.rows.items()}
        try:
            yield
        except BadFileError as error:
            for table, rows in self.rows.items():
                del rows[counts.get(table, 0) :]
            issue = error.issue
            place = "" if issue.line is None else f"Line {issue.line}: "
            self.skip(issue.file, f"{place}{issue.cause} {issue.remedy}")
