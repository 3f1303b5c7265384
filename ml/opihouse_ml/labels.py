"""Finds a label in the warehouse, and reads it as classes or as a number."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.readers.names import name_key, spelling_key
from opihouse_ml.phrases import unknown
from opihouse_ml.run_inputs import InputKey
from opihouse_udfs.conventions import WHOLE_CASE
from opihouse_udfs.statistics.expertise import expertise_key

RATINGS, METRICS = "fct_ratings", "fct_case_metrics"
# Where two tables have a column of one name, the first is meant.
SOURCES = ("dim_cases", "dim_surgeons", "fct_outcomes", RATINGS, METRICS)
# A metric of the study's own is a label too, unless it is one hand's.
LABELS = f"""
from fct_case_labels union all
select case_id, '{METRICS}', concat(metric, '@' || nullif(step, '{WHOLE_CASE}')), value::varchar
from fct_case_metrics where metric in (select name from dim_metrics where kind = 'own' and other_hand is null)
"""


@dataclass(frozen=True)
class Label:
    name: str
    source: str
    text_of_case: dict[str, str]
    reference_groups: Collection[str] | None = None  # As the study states them, if the label is expertise.
    chosen_classes: Sequence[str] = ()

    @property
    def step(self) -> str:
        """The step that was rated or measured, if the label is about one."""
        return self.name.partition("@")[2] if self.source in (RATINGS, METRICS) else ""

    def comes_from(self, origin: str) -> bool:
        """Whether this is that column or metric, or that scale's total or a domain of it, in any step."""
        name = self.name.removesuffix(f"@{self.step}")
        return name_key(name) == name_key(origin) or (
            self.source == RATINGS and name.startswith(f"{origin}.")
        )

    def input_key(self, case_id: str) -> InputKey:
        if self.source == METRICS:
            return InputKey(
                case_id, METRICS, self.name.partition("@")[0], self.step or WHOLE_CASE, "as_recorded"
            )
        return InputKey(case_id, self.source, self.name)

    def classes_in_order(self, texts: Iterable[str]) -> list[str]:
        """Unless the user has ordered them, the most expert class is last, so that it is the positive one."""
        found = sorted(set(texts))
        number_of = dict(zip(found, np.nan_to_num(_numbers(found), nan=np.inf), strict=True))
        found.sort(key=lambda text: (expertise_key(text, self.reference_groups), number_of[text]))
        asked = [_plain(name) for name in self.chosen_classes]
        return sorted(found, key=lambda text: asked.index(_plain(text))) if asked else found

    def encode(self, case_ids: Iterable[str], task: str | None = None) -> tuple[np.ndarray, list[str]]:
        """These cases' labels, and their classes, of which a regression has none."""
        texts = [self.text_of_case[case_id] for case_id in case_ids]
        numbers = _numbers(texts)
        is_number = np.isfinite(numbers)
        looks_numeric = is_number.mean() > 0.5 and len(np.unique(numbers[is_number])) > 2
        if task == "classification" or (task is None and (self.chosen_classes or not looks_numeric)):
            classes = self.classes_in_order(texts)
            return np.array([classes.index(text) for text in texts]), classes
        if not is_number.all():
            raise OpihouseError(
                f"{self.name!r} holds {texts[is_number.argmin()]!r}, which is not a number. "
                "Correct it, or pass --task classification."
            )
        return numbers, []


def read_label(warehouse: DuckDBPyConnection, asked: str, classes: Sequence[str] = ()) -> Label:
    """The label of every case that has it or, given `classes`, that has one of those."""
    known = warehouse.execute(f"select distinct source, name from ({LABELS})").fetchall()
    matches = [(source, name) for source, name in known if name_key(name) == name_key(asked)]
    if not matches:
        raise unknown("label", asked, (name for _, name in known), " that any case has a value for")
    source, name = min(matches, key=lambda match: SOURCES.index(match[0]))
    query = f"select case_id, text from ({LABELS}) where source = ? and name = ?"
    texts = dict(warehouse.execute(query, [source, name]).fetchall())
    for wanted in classes:
        if _plain(wanted) not in map(_plain, texts.values()):
            raise unknown("class", wanted, texts.values(), f" of {name!r}")
    if kept := set(map(_plain, classes)):
        texts = {case_id: text for case_id, text in texts.items() if _plain(text) in kept}
    [(settings,)] = warehouse.execute("select settings from dim_study").fetchall()
    reference_groups = json.loads(settings)["statistics"]["reference_groups"] if name == "expertise" else None
    return Label(name, source, texts, reference_groups, classes)


def _numbers(texts: list[str]) -> np.ndarray:
    return np.asarray(pd.to_numeric(pd.Series(texts, dtype=str), errors="coerce"), float)


def _plain(text: str) -> str:
    """A class as it is compared, so that 1.0 may be typed as 1."""
    return spelling_key(text).removesuffix(".0")
