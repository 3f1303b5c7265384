"""Finds a label in the warehouse, and reads it as classes or as a number."""

import json
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.readers.names import name_key, spelling_key
from opihouse_ml.skill.options import Options
from opihouse_ml.skill.scope import unknown
from opihouse_udfs.statistics.expertise import expertise_key

# Where two tables have a column of one name, the first is meant.
SOURCES = ("dim_cases", "dim_surgeons", "fct_outcomes", "fct_ratings")


@dataclass(frozen=True)
class Label:
    name: str
    source: str
    text_of_case: dict[str, str]
    reference_groups: Collection[str] | None  # As the study states them, if the label is expertise.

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
    [(settings,)] = warehouse.execute("select settings from dim_study").fetchall()
    reference_groups = json.loads(settings)["statistics"]["reference_groups"] if name == "expertise" else None
    return Label(name, source, texts, reference_groups)


def plain(text: str) -> str:
    """A class as it is compared, so that 1.0 may be typed as 1."""
    return spelling_key(text).removesuffix(".0")


def encode(
    texts: list[str], name: str, options: Options, reference_groups: Collection[str] | None = None
) -> tuple[np.ndarray, list[str]]:
    """The labels and their classes, of which a regression has none.

    Unless the user has ordered them, the most expert class is last, so that it is the positive one.
    """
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
    asked = [plain(wanted) for wanted in options.classes]
    number_of = dict(zip(texts, np.where(is_number, numbers, np.inf), strict=True))
    classes = sorted(
        number_of, key=lambda text: (expertise_key(text, reference_groups), number_of[text], text)
    )
    if asked:
        classes.sort(key=lambda text: asked.index(plain(text)))
    return np.array([classes.index(text) for text in texts]), classes
