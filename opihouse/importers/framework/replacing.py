"""Decide which steps, events and ratings of earlier imports give way to a source's."""

from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.import_rows import IDS, ORIGIN, ImportRow, rows_by

ASK = (
    "If this file corrects that, add --replace. If it is another annotator's or another case's, import it "
    "by itself with --annotator or --case."
)


def taken_and_kept(
    given: list[ImportRow], earlier: list[ImportRow], out: Contribution
) -> tuple[list[ImportRow], list[ImportRow]]:
    """The source's rows that are taken, and the earlier rows that stay beside them.

    A file that still has one of its annotators on one of its cases is a revision, and replaces all that it
    gave. Any other may be a second person's work, so it is skipped if it would cost rows, unless asked.
    The same marks under other ids would count twice, so they are moved if asked, and otherwise skipped.
    """
    new_files, old_files = (rows_by(lambda row: row.origin, rows) for rows in (given, earlier))
    old_works = rows_by(lambda row: (row.origin, row.work), earlier)
    old_groups = rows_by(lambda row: (row.group, row.work), earlier)
    by_marks: dict[frozenset[object], list[list[ImportRow]]] = {}
    for rows in old_files.values():
        by_marks.setdefault(_marks(rows), []).append(rows)
    revised = {row.origin for row in given if (row.origin, row.work) in old_works}
    taken, outdated = [], set()
    for origin, rows in new_files.items():
        marked = {(row.group, row.work) for row in rows} & old_groups.keys()
        clashing = {(old.origin, old.work) for key in marked for old in old_groups[key]}
        rivals = [old for key in sorted(clashing) for old in old_works[key]]
        alike = [] if origin in revised else by_marks.get(_marks(rows), [])
        twins = [old for file in alike if _is_relabelled(rows, file) for old in file]
        at_stake = rivals if out.options.case_id or out.options.annotator_id else rivals + twins
        contents = {row.content for row in rows}
        lost = [old for old in at_stake if old.origin not in revised and old.content not in contents]
        if lost and not out.options.replace:
            out.skip(origin, f"It would replace the rows with {lost[0].source_name}. {ASK}")
        else:
            taken += rows
            former = old_files[origin] if origin in revised else []
            outdated |= {(old.origin, old.work) for old in (*former, *rivals, *twins)}
    reused = {row.origin for row in taken} - revised
    kept = [
        _disowned(row, out) if row.origin in reused else row
        for row in earlier
        if (row.origin, row.work) not in outdated
    ]
    return _events_once(taken, kept, out), kept


def _marks(rows: list[ImportRow]) -> frozenset[object]:
    """What a file says, of whichever case and by whomever."""
    return frozenset(frozenset(cell for cell in row.content if cell[0] not in IDS) for row in rows)


def _is_relabelled(new: list[ImportRow], old: list[ImportRow]) -> bool:
    """Of two files with the same marks. Two named annotators may agree, and two cases may be alike."""
    has_same_cases = {row.work.case_id for row in new} == {row.work.case_id for row in old}
    is_unnamed = not (new[0].work.annotator_id and old[0].work.annotator_id)
    return new[0].origin == old[0].origin or (has_same_cases and is_unnamed)


def _disowned(row: ImportRow, out: Contribution) -> ImportRow:
    """Another file has taken its file's place, and a revision of that one must not remove the row."""
    origin = f"{row.origin} earlier"
    out.note(
        f"{row.origin} now holds other cases or annotators, so what it gave before is kept. To drop that, "
        f"list {{{ORIGIN}: {origin!r}}} under tables.drop_imported in study.yml."
    )
    return ImportRow(row.table, row.cells | {ORIGIN: origin})


def _events_once(taken: list[ImportRow], kept: list[ImportRow], out: Contribution) -> list[ImportRow]:
    """An event in a case comes from its first annotator. A step's group has only one."""
    first = {row.group: row.work for row in reversed([*kept, *taken])}
    for row in taken:
        if row.work != first[row.group]:
            reason = "Another annotator's are imported, and both together would count each event twice."
            out.skip(f"Events of {row.group_name} by {row.cells.get('annotator_id')}", reason)
    return [row for row in taken if row.work == first[row.group]]
