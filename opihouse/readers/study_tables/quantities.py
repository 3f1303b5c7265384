"""Numbers as a clinical table holds them: with a unit, a percent sign or a detection limit."""

import calendar
from dataclasses import replace

import polars as pl

from opihouse.readers.names import quoted, snake_case
from opihouse.readers.tabular import time_units, values
from opihouse.readers.tabular.table import Table

# These may touch their number. Other words need a space, since 3a, 2D and 1st are no amounts.
UNITS = (
    *("%", "ml", "dl", "l", "cc", "mg", "g", "kg", "lb", "mm", "cm", "m", "mmhg", "fr"),
    *("day", "week", "month", "year", "yr", "y", "日", "歳", "円"),
    *time_units.UNITS,
)
QUANTITY = (
    r"^(?<bound><=?|>=?|[≤≥≦≧])? ?(?<currency>\p{Sc})? ?"
    r"(?<number>[-+]?[.,]?\d(?:[\d.,'\u2019 ]*\d)?(?:[eE][-+]?\d+)?)"
    r"(?<gap> ?)(?<unit>[%\p{Sc}]|[°/]?\p{L}[\p{L}\d°/.^]*|°)?$"
)
AMOUNT = rf"(?i)^[\d.,]+ ?({'|'.join(UNITS)})s?$"
MONTHS = [name.lower() for name in (*calendar.month_abbr, *calendar.month_name) if name]
# A value above a limit counts as this much above it, which is enough to rank it there.
ABOVE_LIMIT = 1e-3
# Under a header without a unit, a bare number this many times beyond those with one may be in another.
OTHER_UNIT_RATIO = 5

Note = tuple[int, str]


def read_quantities(table: Table, column: int) -> tuple[pl.Series, list[Note]]:
    """The column's numbers, and the first row and wording of each liberty taken with them.

    A cell in another unit than the column's is null, for it would be off by a factor.
    """
    plain = table.numbers(column, strict=False)
    if table.raw(column).dtype != pl.String or not len(table.unreadable(column, plain)):
        return plain, []
    cells = values.plain_digits(table.written(column))
    parts = cells.str.extract_groups(QUANTITY).struct.unnest()
    # No price has three decimals.
    is_price = cells.str.contains(r"\p{Sc}") & parts["number"].str.contains(
        "|".join(values.AMBIGUOUS.values())
    )
    parts = parts.with_columns(
        number=pl.when(is_price).then(pl.col("number").str.replace("[.,]", "")).otherwise("number")
    )
    bare = replace(table, cells=table.cells.with_columns(parts["number"].alias(table.raw(column).name)))
    parts = parts.with_columns(
        number=bare.numbers(column, strict=False),
        key=pl.coalesce("currency", "unit").map_elements(_unit_key, return_dtype=pl.String),
    )
    # A word that always follows one number explains a code, as in "0 none" and "1 leak".
    counts_something = (pl.col("gap") != "") & (pl.col("number").n_unique().over("key") > 1)
    counts_something &= ~pl.col("key").is_in(MONTHS)
    is_unit = counts_something | pl.col("key").is_in(UNITS) | pl.col("key").str.contains(r"[\p{Sc}°/]")
    # $5k is not 5.
    is_unit &= pl.col("currency").is_null() | pl.col("unit").is_null()
    if parts.select((~is_unit & (pl.col("gap") == "") & (pl.col("unit").str.len_chars() == 1)).any()).item():
        # Beside 2R and 55F, 1L is no litre and 65M no metre.
        is_unit &= pl.col("unit").str.len_chars().fill_null(0) != 1
    unit, is_named = _column_unit(
        table.headers[column - 1], parts.filter(is_unit)["key"], parts["number"].count()
    )
    # Beside 55%, 0.6 may be 60%.
    is_bare = pl.col("key").is_null() & ~(pl.lit(unit == "%") & pl.col("number").is_between(0, 1, "right"))
    if unit and unit != "%" and not is_named:
        size = pl.col("number").abs()
        sizes = size.filter(pl.col("key") == unit)
        is_bare &= (size == 0) | size.is_between(
            sizes.min() / OTHER_UNIT_RATIO, sizes.max() * OTHER_UNIT_RATIO
        )
    parts = parts.with_columns(
        number=pl.when(is_bare | (is_unit & (pl.col("key") == pl.lit(unit)))).then("number")
    )
    notes = []
    if unit:
        row = (parts["key"] == unit).arg_true()[0]
        notes.append((row, f"{table.label(column)} is read without its unit, as in {quoted(cells[row])}."))
    read, limits = _within_limits(parts["number"], parts["bound"])
    for row in limits:
        notes.append((row, f"In {table.label(column)}, {quoted(cells[row])} is read as {read[row]:g}."))
    return read, notes


def _unit_key(unit: str) -> str:
    """Equal for mL, ml and cc, and for day and days."""
    word = unit.lower().removesuffix(".")
    if word in time_units.UNITS:
        return time_units.UNITS[word]
    word = word.removesuffix("s") if len(word) > 2 else word
    return {"cc": "ml", "pct": "%", "percent": "%", "yr": "year", "y": "year"}.get(word, word)


def _column_unit(header: str, keys: pl.Series, number_count: int) -> tuple[str | None, bool]:
    """The unit that the header ends in, else the one that most numbers carry, and whether it is the first."""
    if not len(keys):
        return None, False
    name = snake_case(header)
    commonest, count = keys.value_counts(sort=True).row(0)
    named = _unit_key(name.rpartition("_")[2])
    if name.endswith(f"_{snake_case(commonest)}"):
        return str(commonest), True
    if "_" in name and named in UNITS:
        return named if named in keys else None, True
    return str(commonest) if count > number_count / 2 else None, False


def _within_limits(numbers: pl.Series, bounds: pl.Series) -> tuple[pl.Series, list[int]]:
    """Rank `<0.01` lowest, at half the limit or the lowest value, and `>90` just above its limit."""
    below = bounds.str.contains("[<≤≦]").fill_null(False) & numbers.is_not_null()
    above = bounds.str.contains("[>≥≧]").fill_null(False) & numbers.is_not_null()
    number = pl.lit(numbers)
    if not numbers.filter(~below & ~above).count():
        # With no measured value, <65 and >=65 are the names of groups.
        return numbers.clear(len(numbers)), []
    read = pl.select(
        pl.when(below)
        .then(number.min() - number.min().abs() / 2)
        .when(above)
        .then((number + number.abs() * ABOVE_LIMIT).round_sig_figs(12))
        .otherwise(number)
    ).to_series()
    return read, [*below.arg_true()[:1], *above.arg_true()[:1]]
