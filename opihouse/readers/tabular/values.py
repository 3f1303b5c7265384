"""Numbers, times and yes/no as people and spreadsheets write them. What cannot be read becomes null."""

from collections.abc import Callable
from typing import Literal

import polars as pl

DecimalMark = Literal["point", "comma"]

MISSING = (
    *("na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "<na>", "-", "--", "\u2013", "\u2014", "?", "."),
    *("#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
# In a column of ids, these spellings are initials and given names.
NAMES = ("NA", "Na", "Nan", "Nat")
# These may be a category of their own in a column of text, but not among numbers, dates or yes/no.
UNKNOWN = ("unknown", "missing", "不明")
NO_VALUE = (*MISSING, *UNKNOWN, "none", "nd")
# Of a complication or a blood loss, these may as well say "no" and 0 as "not known".
NO_OR_MISSING = ("none", "-", "--", "\u2013", "\u2014")
YES = (
    "yes",
    "y",
    "true",
    "t",
    "1",
    "ja",
    "oui",
    "si",
    "sí",
    "sì",
    "wahr",
    "vrai",
    "はい",
    "あり",
    "有",
    "有り",
)
NO = ("no", "n", "false", "f", "0", "nein", "non", "nee", "falsch", "faux", "いいえ", "なし", "無", "無し")

_EXPONENT = r"([eE][-+]?[0-9]+)?$"
_THREE_DECIMALS = r"^[-+]?[1-9][0-9]{0,2}%s[0-9]{3}$"
# 1.234 and 1,234 can be read either way. Every other number shows which mark it uses.
AMBIGUOUS = {"point": _THREE_DECIMALS % r"\.", "comma": _THREE_DECIMALS % ","}
_WHOLE = r"^[-+]?([0-9]*|[1-9][0-9]{0,2}((%s[0-9]{3})+|([ '\u2019][0-9]{3})+))"
_WRITTEN_WITH: dict[DecimalMark, str] = {
    "point": _WHOLE % "," + r"(\.[0-9]*)?" + _EXPONENT,
    "comma": _WHOLE % r"\." + r"(,[0-9]+)?" + _EXPONENT,
}
CLOCK = r"^(?<sign>-)?(?:(?<hours>[0-9]+):)?(?<minutes>[0-9]+):(?<seconds>[0-5][0-9](?:[.,][0-9]+)?)$"


def is_one_of(cells: pl.Series, words: tuple[str, ...]) -> pl.Series:
    return cells.str.to_lowercase().is_in(words).fill_null(False)


def respelt(cells: pl.Series, respell: Callable[[str], str | None]) -> pl.Series:
    """Calls `respell` once for each distinct cell."""
    changes = {cell: new for cell in cells.drop_nulls().unique() if (new := respell(cell)) != cell}
    return cells.replace(changes) if changes else cells


def plain_digits(cells: pl.Series) -> pl.Series:
    """Replace full-width digits, no-break spaces and the typographic minus."""
    return cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)


def decimal_marks(cells: pl.Series) -> set[DecimalMark]:
    """The marks that some cell uses beyond doubt."""
    point, comma = (cells.str.contains(pattern) for pattern in _WRITTEN_WITH.values())
    shown: dict[DecimalMark, pl.Series] = {"point": point & ~comma, "comma": comma & ~point}
    return {mark for mark, cells_showing in shown.items() if cells_showing.any()}


def fits(cells: pl.Series, mark: DecimalMark) -> pl.Series:
    """Whether each cell can be a number with that decimal mark."""
    return cells.str.contains(_WRITTEN_WITH[mark])


def to_numbers(cells: pl.Series, mark: DecimalMark) -> pl.Series:
    """Read each cell by the mark that it shows, and by `mark` where it could be either."""
    readings = {
        "point": cells.str.replace_all(r"[, '\u2019]", ""),
        "comma": cells.str.replace_all(r"[. '\u2019]", "").str.replace(",", ".", literal=True),
    }
    return pl.select(
        pl.coalesce(
            pl.when(cells.str.contains(_WRITTEN_WITH[each])).then(
                readings[each].cast(pl.Float64, strict=False)
            )
            for each in sorted(_WRITTEN_WITH, key=lambda each: each != mark)
        )
    ).to_series()


def finite(numbers: pl.Series) -> pl.Series:
    is_finite = numbers.is_finite()
    return numbers if is_finite.all() else pl.select(pl.when(is_finite).then(numbers)).to_series()


def clock_parts(cells: pl.Series) -> pl.DataFrame:
    """Split h:mm:ss and mm:ss into `sign`, `hours`, `minutes` and `seconds`."""
    parts = cells.str.extract_groups(CLOCK).struct.unnest()
    return parts.select(
        pl.when(pl.col("sign").is_null()).then(1).otherwise(-1).alias("sign"),
        pl.col("hours", "minutes", "seconds").str.replace(",", ".", literal=True).cast(pl.Float64),
    )


def to_booleans(cells: pl.Series) -> pl.Series:
    words = cells.str.to_lowercase()
    return pl.select(pl.when(words.is_in(YES)).then(True).when(words.is_in(NO)).then(False)).to_series()
