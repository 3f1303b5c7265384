"""Compare names and ids as people type them."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Collection, Iterable

from opihouse_udfs.conventions import PAPER_EVENTS

SIGNS = {
    "<=|[≤≦]": "at most",
    ">=|[≥≧]": "at least",
    r"[<\uff1c](?=\s*[\d.])": "under",
    r"(?<![-=])[>\uff1e](?=\s*[\d.])": "over",
    r"[+\uff0b](?=[\s)+]*$)": "plus",
    r"[-\u2212](?=[\s)]*$)": "minus",
}
SUMMARY_WORDS = (
    *("total", "totals", "subtotal", "sum", "overall", "count", "n", "mean", "average", "avg", "median"),
    *("sd", "std", "stdev", "stddev", "deviation", "sem", "iqr", "range", "min", "max", "minimum", "maximum"),
    *("summe", "gesamt", "mittelwert", "moyenne", "合計", "総計", "平均", "中央値", "標準偏差"),
)
SUMMARY_FILLERS = ("grand", "standard", "dev", "all", "of", "cases")


@functools.lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """`Blood loss (mL)` and `BloodLoss [ml]` give `blood_loss_ml`; `HbA1c` and `eGFR` stay whole."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID)", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", words.replace("%", "_pct_")).strip("_").lower()


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing and punctuation."""
    return snake_case(name).replace("_", "")


def spelling_key(text: str) -> str:
    """Equal for values that differ only in case, spacing, a final full stop and the width of characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def narrow(text: str) -> str:
    """Full-width letters, digits and spaces as plain ones. Brackets, ① and ² stay as they were typed."""
    return re.sub(
        "[\u3000\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]+",
        lambda found: unicodedata.normalize("NFKC", found[0]),
        text,
    )


def signs_as_words(text: str) -> str:
    for sign, words in SIGNS.items():
        text = re.sub(sign, f" {words} ", text)
    return text


def event_name(text: str) -> str:
    """In snake_case, and `CAMERACLUTCH` is `camera_clutch` too. Signs that tell events apart become words.

    >>> event_name("Bleeding <50 mL"), event_name("margin +"), event_name("re-grasp")
    ('bleeding_under_50_ml', 'margin_plus', 're_grasp')
    """
    text = signs_as_words(text)
    built_in = {name_key(name): name for name in PAPER_EVENTS}
    return built_in.get(name_key(text)) or snake_case(text) or text


def is_summary_label(text: str) -> bool:
    """Whether a row that starts so may sum up the others: `Total:`, `Mean (SD)`, `n = 12`."""
    words = snake_case(text).split("_")
    return any(word in SUMMARY_WORDS for word in words) and all(
        word in SUMMARY_WORDS or word in SUMMARY_FILLERS or (word.isdigit() and "=" in text) for word in words
    )


@functools.lru_cache(maxsize=4096)
def id_key(text: str) -> str:
    """Equal for ids that a spreadsheet or a typist may have made of one another, such as 7 and 007."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name_key(re.sub(r"(?<=\d)[\W_]+(?=\d)", "x", text)))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with a space after it, or nothing."""
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"Did you mean {close[0]}? " if close else ""


def quoted(value: object) -> str:
    """A user's value as messages show it: short, on one line and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def unknown_case(case_id: str, case_ids: Collection[str]) -> str:
    """The end of a sentence about an id that cases lacks."""
    key = id_key(case_id)
    similar = next((each for each in case_ids if id_key(each) == key), None)
    hint = f" (but {quoted(similar)} has)" if similar else ""
    return f"{quoted(case_id)}, which has no usable row in cases{hint}."
