"""Numbers and names as people read them."""

import math
import re

from opihouse_app.warehouse import Row
from opihouse_udfs.statistics.columns import ALPHA

MISSING = "\N{EN DASH}"
UNKNOWN_SURGEON = "unknown surgeon"


def number(value: float | None) -> str:
    """Three significant digits, but every digit of the whole part."""
    if value is None:
        return MISSING
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def estimate(value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return MISSING
    return f"{value:.2f}" if low is None or high is None else f"{value:.2f} ({low:.2f} to {high:.2f})"


def probability(name: str, value: float | None) -> str:
    if value is None:
        return f"no {name}"
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {value:.3f}"


def is_significant(row: Row) -> bool:
    return row["q_value"] is not None and row["q_value"] < ALPHA


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def some_of(amount: int, total: int, noun: str) -> str:
    if total == 1:
        return f"the only {noun}" if amount else f"no {noun}"
    return f"{amount or 'none'} of the {count(total, noun)}"


def words(name: str | None) -> str:
    """A name such as `needle_driving` as `Needle driving`."""
    text = "not stated" if name is None else name.replace("_", " ")
    return text[:1].upper() + text[1:]


def in_sentence(label: str) -> str:
    """A label as it stands within a sentence, where only an abbreviation keeps its capital."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def quantity(value: float | None, metric: Row) -> str:
    if value is None or metric["unit"] in (None, "", "fraction", "count"):
        return number(value)
    return f"{number(value)} {re.sub('^1/', '/', metric['unit'])}"


def case_name(case: Row) -> str:
    details = ", ".join(filter(None, (case["surgeon_id"], case["expertise"])))
    return f"{case['case_id']} ({details})" if details else case["case_id"]


def with_unit(metric: Row) -> str:
    """A row of `dim_metrics` as the title of an axis."""
    return f"{metric['label']} ({metric['unit']})" if metric["unit"] else metric["label"]


def explained(metric: Row) -> str:
    direction = f" {metric['better'].capitalize()} is taken as more skilled." if metric["better"] else ""
    return f"{metric['label']}. {metric['definition']}{direction}"
