"""A row that an import gives or gave, and what makes it the same as another."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from opihouse.readers.study_tables.table_specs import TABLES, described, value_key
from opihouse.settings.input_files import TableName

Cell = str | int | float | None
Row = dict[str, Cell]
Key = TypeVar("Key")
ORIGIN = "imported_from"
IDS = ("case_id", "annotator_id")


class Work(NamedTuple):
    """One annotator's steps and events in one case, or the case's ratings."""

    case_id: str
    annotator_id: str
    is_rating: bool


@dataclass(frozen=True)
class ImportRow:
    table: TableName
    cells: Row

    @cached_property
    def filled(self) -> Row:
        return {name: cell for name, cell in self.cells.items() if cell is not None}

    @cached_property
    def content(self) -> frozenset[tuple[str, str]]:
        """Its cells as they are written, whichever file gave them."""
        return frozenset((name, str(cell).strip()) for name, cell in self.filled.items() if name != ORIGIN)

    @cached_property
    def group(self) -> tuple[str, ...]:
        """Equal for the rows that a build would take for one case, surgeon, step, event or score."""
        spec = TABLES[self.table]
        if spec.has_row_per_id:
            return self.table, str(self.cells.get(spec.key[0]))
        return self.table, *(value_key(name, self.cells.get(name)) for name in spec.group)

    @property
    def group_name(self) -> str:
        return described({name: self.cells.get(name) for name in TABLES[self.table].group})

    @cached_property
    def work(self) -> Work:
        case_id, annotator_id = (value_key(name, self.cells.get(name)) for name in IDS)
        return Work(case_id, annotator_id, self.table == "ratings")

    @property
    def source_name(self) -> str:
        return described({name: self.cells.get(name) for name in (ORIGIN, *IDS)})

    @property
    def origin(self) -> str:
        return str(self.cells.get(ORIGIN)).strip()


def rows_by(key: Callable[[ImportRow], Key], rows: Iterable[ImportRow]) -> dict[Key, list[ImportRow]]:
    found = defaultdict(list)
    for row in rows:
        found[key(row)].append(row)
    return dict(found)
