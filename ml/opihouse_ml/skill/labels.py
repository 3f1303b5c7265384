"""Finds a label in the warehouse, and reads it as classes or as a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.readers.names import name_key, spelling_key
from opihouse_ml.skill.options import Options
from opihouse_ml.skill.scope import unknown

# Where two tables have a column of one name, the first is meant.
SOURCES = ("dim_cases", "dim_surgeons", "fct_outcomes", "fct_ratings")
# These sort last, so that a probability is of the more skilled class unless the user says otherwise.
SKILL_ORDER = ("novice", "inexperienced", "intermediate", "competent", "experienced", "expert", "proctor")


@dataclass(frozen=True)
class Label:
    name: str
    source: str
    text_of_case: dict[str, str]

    @property
    def step(self) -> str:
        """The step that was rated, if the label is a rating of one."""
        return self.name.partition("@")[2] if self.source == "fct_ratings" else ""


def read_label(warehouse: DuckDBPyConnection, options: Options) -> Label:
    known = warehouse.execute("select distinct source, name from fct_case_labels").fetchall()
    matches = [(source, name) for source, name in known if name_key(name) == name_key(options.label)]
    if not matches:
        raise unknown("label", options.label, (name for _, name in known), " that any case has a value for")
    source, name = min(matches, key=lambda match: SOURCES.index(match[0]))
    query = "select case_id, text from fct_case_labels where source = ? and name = ?"
    texts = dict(warehouse.execute(query, [source, name]).fetchall())
    if options.classes:
        for wanted in options.classes:
            if plain(wanted) not in map(plain, texts.values()):
                raise unknown("class", wanted, texts.values(), f" of {name!r}")
        kept = set(map(plain, options.classes))
        texts = {case_id: text for case_id, text in texts.items() if plain(text) in kept}
    return Label(name, source, texts)


def plain(text: str) -> str:
    """A class as it is compared, so that 1.0 may be typed as 1."""
    return spelling_key(text).removesuffix(".0")


def encode(texts: list[str], name: str, options: Options) -> tuple[np.ndarray, list[str]]:
    """The labels and their classes, of which a regression has none."""
    numbers = pd.to_numeric(pd.Series(texts, dtype=str), errors="coerce").to_numpy(float)
    is_number = np.isfinite(numbers)
    looks_numeric = is_number.mean() > 0.5 and len(np.unique(numbers[is_number])) > 2 and not options.classes
    if options.task == "regression" or (options.task is None and looks_numeric):
        if not is_number.all():
            raise OpihouseError(
                f"{name!r} holds {texts[is_number.argmin()]!r}, which is not a number. "
                "Correct it, or pass --task classification."
            )
        return numbers, []
    order = [plain(wanted) for wanted in options.classes] or SKILL_ORDER
    number_of = dict(zip(texts, np.where(is_number, numbers, np.inf), strict=True))
    classes = sorted(
        number_of, key=lambda c: (order.index(plain(c)) if plain(c) in order else -1, number_of[c], c)
    )
    return np.array([classes.index(text) for text in texts]), classes
