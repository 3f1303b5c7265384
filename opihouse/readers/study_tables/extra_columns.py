"""Give a type to each column that a user has added to cases, surgeons or outcomes."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from opihouse.readers.names import quoted, spelling_key
from opihouse.readers.study_tables.quantities import AMOUNT, UNITS, Note, read_quantities
from opihouse.readers.tabular import dates, time_units, values
from opihouse.readers.tabular.table import Table

# More digits than a float holds, and grades such as Clavien-Dindo 3a.
CODE = r"^([0-9]{16,}|[0-9][a-dA-D])$"
# 05 is a number padded to two digits, unless the header says that it names something. 007 is a code.
CODE_HEADER = r"(^|_)(code|no|nr|number|mrn|zip|site|room|centre|center|hospital|ward|group|arm)$"
# Alone in a column, these are a sex, a tumour or a da Vinci Si as likely as a yes or a no.
UNSURE_WORDS = {"f", "t", "si"}
MAX_STRAY_SHARE = 0.1
TELL_APART = "If they are not the same, give them names that differ in more than case and spacing."
_SURELY_MISSING = tuple(set(values.MISSING) - set(values.NO_OR_MISSING))


def respellings(
    cells: pl.Series, known: Iterable[str], key: Callable[[str], str] = spelling_key
) -> dict[str, str]:
    """Spell values with one `key` alike: as in `known`, else as most rows do."""
    counts = cells.drop_nulls().to_frame("cell").group_by("cell", maintain_order=True).len()
    # Between equally common spellings, the plainer one.
    is_plain = ~pl.col("cell").str.contains(r"\.$|\s\s|[\uff01-\uff5e]|^[^a-z]+$")
    written = counts.sort("len", is_plain, descending=True, maintain_order=True)["cell"].to_list()
    exact = dict.fromkeys(known)
    chosen: dict[str, str] = {}
    for cell in [*exact, *written]:
        chosen.setdefault(key(cell), cell)
    changes = {cell: chosen[key(cell)] for cell in written if cell not in exact}
    return {cell: spelling for cell, spelling in changes.items() if cell != spelling}


def one_spelling(table: Table, column: str | int, cells: pl.Series, known: Iterable[str] = ()) -> pl.Series:
    changes = respellings(cells, known)
    if not changes:
        return cells
    rows = (cells.is_in(list(changes)) & cells.is_first_distinct()).arg_true()
    table.report(
        "info",
        rows,
        lambda row: (
            f"In {table.label(column)}, {quoted(cells[row])} is read as {quoted(changes[cells[row]])}."
        ),
        TELL_APART,
    )
    return cells.replace(changes)


def typed_column(table: Table, column: int, case_ids: pl.Series | None) -> pl.Series:
    """Booleans, integers, floats, dates or text, whichever the cells show."""
    raw = table.raw(column)
    if raw.dtype in (pl.Boolean, pl.Date):
        return raw
    if re.search(r"(^|_)id$", table.label(column)):
        return table.ids(column, values.NAMES[1:])
    written = set(table.written(column).drop_nulls())
    if "+" in written:
        # Test results, where a dash is a finding.
        signs = table.text(column, missing=tuple(word for word in values.MISSING if word != "-"))
        return signs == "+" if set(signs.drop_nulls()) <= {"+", "-"} else signs
    cells = table.text(column, missing=values.NO_VALUE)
    present = cells.drop_nulls()
    if raw.dtype == pl.String and _holds_codes(table.label(column), present):
        return table.text(column)
    if present.str.contains(values.CLOCK).sum() > len(present) / 2:
        return _durations(table, column, present)
    reading = _typed_reading(table, column, cells) if len(present) else None
    if reading:
        read, kind, notes = reading
        if _loses_something(table, column, read):
            return one_spelling(table, column, table.text(column, missing=_SURELY_MISSING))
        if read.dtype.is_numeric():
            nones = values.is_one_of(table.written(column), ("none",)).arg_true()
            unclear = f"{table.label(column)} holds 'none' in {len(nones)} row(s), which are left empty."
            table.report("warning", nones[:1], unclear, "If that means 0, write 0.")
        strays = table.unreadable(column, read)
        # Among yes and no, another word is more likely a third category than a slip.
        if len(strays) <= (0 if read.dtype == pl.Boolean else max(1, MAX_STRAY_SHARE * len(present))):
            table.report_emptied(column, read, kind, case_ids)
            for row, note in notes:
                table.report("info", [row], note, "To use another value, write it as a plain number.")
            return read
        kept = f"With {len(strays)} such cells, the column is kept as text."
        cause = f"{table.holds(column, kind)(strays[0])} {kept}"
        table.report("warning", strays[:1], cause, "Correct them, unless it is text.")
    text = table.text(column)
    # Short codes, such as the genotypes Aa and aa, may differ in case alone.
    return one_spelling(table, column, text) if (text.str.len_chars() > 2).any() else text


def _holds_codes(name: str, cells: pl.Series) -> bool:
    if cells.str.contains(CODE).any():
        return True
    if re.search(CODE_HEADER, name):
        return cells.str.contains(r"^0[0-9]+$").any()
    return name.rpartition("_")[2] not in UNITS and cells.str.contains(r"^0[0-9]{2,}$").any()


def _durations(table: Table, column: int, cells: pl.Series) -> pl.Series:
    """h:mm:ss in the unit that the header names. 2:15 may be hours, minutes or a time of day."""
    unit = time_units.header_unit(table.headers[column - 1])
    if unit in time_units.SECONDS and values.clock_parts(cells)["hours"].count() == len(cells):
        times, per = time_units.SECONDS[unit]
        return (table.seconds(column, strict=False) * per / times).round(9)
    cause = f"{table.label(column)} holds times like {quoted(cells[0])}, which enter no statistics."
    remedy = "If they are durations, write them as numbers, or as h:mm:ss under a header that ends in (min)."
    table.report("warning", table.text(column).is_not_null().arg_true()[:1], cause, remedy)
    return table.text(column)


def _loses_something(table: Table, column: int, read: pl.Series) -> bool:
    """Whether the type would drop the times of day, or the only cells that may say no."""
    written = table.written(column)
    if read.dtype == pl.Date:
        return written.str.extract(r"(\d+:[\d:]+)").str.contains("[1-9]").any()
    return read.dtype == pl.Boolean and read.all() and values.is_one_of(written, values.NO_OR_MISSING).any()


def _typed_reading(table: Table, column: int, cells: pl.Series) -> tuple[pl.Series, str, list[Note]] | None:
    """The column read as the kind of value that at least half of its cells are."""
    half = cells.count() / 2
    words = set(cells.drop_nulls().str.to_lowercase())
    booleans = values.to_booleans(cells)
    answers = words.intersection(values.YES + values.NO)
    # Bare 0 and 1 may be counts.
    is_sure = {"t", "f"} <= answers or (answers - {"0", "1"} - UNSURE_WORDS and "t" not in answers)
    if booleans.count() > half and is_sure:
        return booleans, "yes or no", []
    numbers, notes = read_quantities(table, column)
    if numbers.count() >= half:
        is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
        return (
            numbers.cast(pl.Int64) if is_whole else numbers,
            "a number in the column's unit" if notes else "a number",
            notes,
        )
    if sum(bool(dates.readings(cell)) for cell in values.plain_digits(cells).drop_nulls()) >= half:
        return table.dates(column), "a date", []
    if len(rows := cells.str.contains(AMOUNT).arg_true()) >= half:
        cause = f"{table.label(column)} mixes units or differs from the unit in its header, so it is text."
        table.report("warning", rows[:1], cause, "To use it in statistics, write every cell in one unit.")
    return None
