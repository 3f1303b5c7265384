"""What an importer has found, before any of it touches the study."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from opihouse.errors import BadFileError, OpihouseError
from opihouse.files import digest
from opihouse.importers.framework.fingerprints import (
    ERASED,
    RECORDINGS,
    Fingerprints,
    OldLedger,
    of_case,
    of_content,
)
from opihouse.importers.framework.import_rows import Cell, ImportRow, Row
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables.table_files import open_tables
from opihouse.readers.study_tables.table_specs import imported_file
from opihouse.settings.input_files import TableName
from opihouse.study import Study

# Users open study tables in spreadsheets, which would run such text. A label like "-1" is harmless.
FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.DOTALL)
FLAGS = {"case_id": "--case", "annotator_id": "--annotator", "topics": "--topic", "clock": "--clock"}


@dataclass(frozen=True)
class ImportOptions:
    case_id: str | None = None
    annotator_id: str | None = None
    restore: bool = False
    replace: bool = False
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
    replaced: Counter[str] = field(default_factory=Counter)
    """What earlier imports gave, and this one has changed or no longer gives."""
    already_present: int = 0
    removed_since: int = 0

    def __str__(self) -> str:
        added, replaced = (
            ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
            for counts in (self.added, self.replaced)
        )
        lines = [f"Added: {added}." if added else "Nothing new to add."]
        if replaced:
            lines.append(f"Replaced or removed, of what earlier imports gave: {replaced}.")
        if self.already_present:
            lines.append(f"Rows and files already in the study, left as they are: {self.already_present:,}.")
        if self.removed_since:
            lines.append(
                f"Rows and files imported earlier that you have since erased, renamed or deleted: "
                f"{self.removed_since:,}. --restore brings them back."
            )
        lines += self.notes
        if self.skipped:
            lines.append(f"Skipped {len(self.skipped):,}:")
            lines += [f"  {name}: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)


class Contribution:
    def __init__(self, study: Study, staging: Path, options: ImportOptions) -> None:
        self.study = study
        self.settings = read_settings(study)
        self.staging = staging
        self.options = options
        self.old_ledger = OldLedger(study)
        self.erased, self.recordings = Fingerprints(study, ERASED), Fingerprints(study, RECORDINGS)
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

    def add_file(self, relative: str, write: Callable[[Path], object], origin: str | None = None) -> None:
        """Add a recording, such as `eeg/7.edf`. `write` is called at once, or not at all.

        Give its source's `origin` where two trials may have one name, so that neither replaces the other.
        """
        name = PurePosixPath(relative)
        if len(name.parts) != 2 or name.is_absolute() or ".." in name.parts or set(relative) & set("\\:"):
            raise OpihouseError(f"{relative!r} cannot be the name of a file in a study.")
        if name.parent not in self._stems:
            self._stems[name.parent] = {path.stem for path in (self.study.root / name.parent).glob("*")}
        target, was_imported = self.study.root / name, self.old_ledger.has("file", relative)
        # The user may have converted it to another file type.
        is_held = name.stem in self._stems[name.parent] or target.exists()
        if is_held and (was_imported or not target.is_file()):
            self.report.already_present += 1
        elif not is_held and not self.options.restore and (was_imported or self.is_erased(name.stem)):
            self.report.removed_since += 1
        elif relative not in self.files:
            (self.staging / name.parent).mkdir(exist_ok=True)
            write(self.staging / name)
            self._offer(relative, origin)

    def _offer(self, relative: str, origin: str | None) -> None:
        """Keep a staged recording if it is new, or replaces one that an import wrote and nobody changed."""
        staged, target = self.staging / relative, self.study.root / relative
        new, old = of_content(staged), of_content(target) if target.exists() else None
        if old == new:
            self.report.already_present += 1
        elif old and old not in self.recordings.held:
            remedy = "To take the source's, delete it and import again."
            self.skip(relative, f"Yours differs, and is kept. {remedy}")
        elif old and origin and digest(old, origin) not in self.recordings.held and not self.options.replace:
            remedy = "If this one corrects it, add --replace. If it is another case, name that with --case."
            self.skip(relative, f"Another file gave a different one, which is kept. {remedy}")
        else:
            (self.report.replaced if old else self.report.added)[staged.parent.name] += 1
            if old:
                self.note(f"Replaced {relative}, which an earlier import wrote.")
            self.recordings.held |= {new, digest(new, origin)} if origin else {new}
            self.files.append(relative)
            return
        staged.unlink()

    def held_rows(self, table: TableName) -> tuple[list[ImportRow], list[ImportRow]]:
        """The user's own rows of a table and those that were imported, as text."""
        own: list[ImportRow] = []
        imported: list[ImportRow] = []
        for file in open_tables(self.study, table, self.settings.tables).tables:
            rows, read = (imported, file.written) if file.name == imported_file(table) else (own, file.text)
            columns = [read(at + 1) for at in range(len(file.columns))]
            for cells in zip(*columns, strict=True):
                rows.append(ImportRow(table, dict(zip(file.columns, cells, strict=True))))
        return own, imported

    @cached_property
    def case_ids(self) -> set[str]:
        """Of the study before this import."""
        own, imported = self.held_rows("cases")
        return {str(row.cells["case_id"]) for row in own + imported if row.cells.get("case_id")}

    def is_erased(self, case_id: str) -> bool:
        return of_case(case_id) in self.erased.held and case_id not in self.case_ids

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
