"""Turns a study's own columns, of any type, into groups and numbers."""

import math
from collections.abc import Sequence

import pandas as pd
from pandas.api import types

from opihouse_udfs.statistics.expertise import expertise_key

MAX_LEVELS = 10
EVENTS = ("true", "yes", "1")
NON_EVENTS = ("false", "no", "0")


def as_labels(column: pd.Series) -> pd.Series:
    """Text as SQL would show it: `true` for True, and `1` for 1.0."""
    if types.is_bool_dtype(column):
        return column.astype("str").str.lower()
    if types.is_float_dtype(column):
        return column.astype("str").str.removesuffix(".0")
    return column.astype("str")


def is_categorical(column: pd.Series) -> bool:
    """Booleans, 0 and 1, or a few words that repeat."""
    present = column.dropna()
    if types.is_numeric_dtype(column):
        return bool(present.astype(float).isin([0, 1]).all())
    return types.is_string_dtype(present) and present.nunique() <= min(MAX_LEVELS, max(2, len(present) // 2))


def group_order(labels: pd.Series, reference: Sequence[str] | None) -> list[str]:
    """The reference group or the event first and the least expert last, so that effects keep their sign."""
    names = sorted(labels.dropna().unique(), key=lambda n: (float(n) if n.isdecimal() else math.inf, n))
    levels = {name.lower() for name in names}
    is_yes_or_no = levels <= {*EVENTS, *NON_EVENTS} and levels.isdisjoint(reference or ())
    first = EVENTS if is_yes_or_no else reference
    return sorted(names, key=lambda name: expertise_key(name, first), reverse=True)


def numbers_and_indicators(columns: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split columns into measurements and 0-or-1 indicators. Dates and free text are in neither.

    A yes-or-no column keeps its name. Any other gives `column=level` for each level, or for the rarer of two.
    """
    numbers: dict[str, pd.Series] = {}
    indicators: dict[str, pd.Series] = {}
    for name, column in columns.items():
        if column.isna().all():
            continue
        if is_categorical(column):
            labels = as_labels(column)
            counts = labels.value_counts()
            levels = sorted(counts.index, key=lambda level: (counts[level], level))
            if set(levels) <= {*EVENTS, *NON_EVENTS}:
                chosen = {str(name): labels.isin(EVENTS)}
            else:
                chosen = {
                    f"{name}={level}": labels == level for level in levels[: 1 if len(levels) == 2 else None]
                }
            indicators |= {
                key: is_level.astype(float).where(labels.notna()) for key, is_level in chosen.items()
            }
        elif types.is_numeric_dtype(column):
            numbers[name] = column.astype(float)
    return pd.DataFrame(numbers, index=columns.index), pd.DataFrame(indicators, index=columns.index)
