"""What the tables themselves show to be unfit for verdicts: rows that were lost, and doubled surgeons."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from opihouse.errors import DataIssue
from opihouse.readers.names import event_name, id_key, quoted, spelling_key
from opihouse.readers.tabular.table import Table
from opihouse.settings.input_files import TableName


@dataclass(frozen=True)
class TableHold:
    """`name` is the step of annotations or the event of events, and None for all that the table gives."""

    case_id: str
    table_name: TableName
    name: str | None
    reason: str
    remedy: str
    is_suspicion: bool


def lost_rows(
    name: TableName, table: Table, lost_lines: Collection[int], kept: pl.DataFrame, case_ids: Collection[str]
) -> Iterator[TableHold]:
    """A step that lost an instance looks quicker, and a count that lost an event looks lower."""
    rows = np.flatnonzero(np.isin(table.lines, list(lost_lines)))
    if not len(rows):
        return
    column, respell = ("event", event_name) if name == "events" else ("step", spelling_key)
    spelt = {respell(each): each for each in kept[column].unique()}
    known = set(case_ids)
    similar = defaultdict(list)
    for case_id in case_ids:
        similar[id_key(case_id)].append(case_id)
    written_ids, written_names = table.text("case_id"), table.text(column)
    owners = written_ids.set(~written_ids.is_in(known).fill_null(False), None)
    above, below = owners.fill_null(strategy="forward"), owners.fill_null(strategy="backward")
    lines = defaultdict(list)
    for row in map(int, rows):
        written, label = written_ids[row], written_names[row]
        named = [written] if written in known else similar.get(id_key(written or ""), [])
        # An empty id often means the one above, and a mistyped one lies among its case's rows.
        guessed = [above[row]] if above[row] and (written is None or above[row] == below[row]) else []
        label = label and spelt.get(respell(label), respell(label) if name == "events" else label)
        for case_id in named or guessed:
            if label != "whole_recording":
                lines[case_id, label, written != case_id].append(int(table.lines[row]))
    for (case_id, label, is_guess), found in lines.items():
        more = f" and {len(found) - 1} more" if len(found) > 1 else ""
        whose = "seems to belong to this case but " if is_guess else ""
        reason = (
            f"Line {found[0]}{more} of {table.name} {whose}could not be used, "
            f"so {label or f'any {column}'} may lack a row."
        )
        remedy = "Correct the row as its data issue says, or delete it."
        yield TableHold(case_id, name, label, reason, remedy, is_guess)


def doubled_surgeons(cases: pl.DataFrame, listed: Collection[str]) -> tuple[list[TableHold], list[DataIssue]]:
    """Under two ids, a surgeon would be judged against their own cases. Listing both says they are two."""
    counts = Counter(cases["surgeon_id"].drop_nulls())
    spellings = defaultdict(list)
    for surgeon in dict.fromkeys([*listed, *counts]):
        spellings[id_key(surgeon)].append(surgeon)
    holds: list[TableHold] = []
    warnings: dict[frozenset[str], DataIssue] = {}
    rows = cases.select("case_id", "surgeon_id", "source_file", "source_line").drop_nulls()
    for case_id, surgeon, file, line in rows.iter_rows():
        rivals = [
            other
            for other in spellings[id_key(surgeon)]
            if other != surgeon and (other in listed or counts[other] >= counts[surgeon])
        ]
        if rivals and surgeon not in listed:
            reason = f"Its surgeon {quoted(surgeon)} may be in the study under a second id."
            remedy = f"If {quoted(rivals[0])} is that person, write one id. If not, list both in surgeons."
            holds.append(TableHold(case_id, "cases", None, reason, remedy, True))
            cause = f"{quoted(surgeon)} and {quoted(rivals[0])} count as two surgeons."
            warnings.setdefault(
                frozenset((surgeon, rivals[0])), DataIssue("warning", file, cause, remedy, line)
            )
    return holds, list(warnings.values())
