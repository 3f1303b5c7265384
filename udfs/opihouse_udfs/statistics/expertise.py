"""The order of the levels of expertise, and which of them set the benchmarks by default."""

import re
from collections.abc import Collection

SENIOR_LEVELS = ("proctor", "expert", "experienced", "attending", "consultant", "faculty", "staff")
# Spelt out, so that SQL and Python need only look a level up.
DEFAULT_REFERENCE_GROUPS = (
    *SENIOR_LEVELS,
    *("proctors", "experts", "attendings", "consultants"),
    *(f"{level} surgeon" for level in SENIOR_LEVELS[1:]),
)
UNKNOWN = "?"
# Least expert first. The words of one rung are equals.
LADDER = (
    "student ms",
    "beginner",
    "novice",
    "junior",
    "inexperienced",
    "non",
    "intern fy",
    "trainee resident registrar pgy r ct st",
    "intermediate",
    "competent",
    UNKNOWN,
    "fellow",
    "advanced proficient",
    "senior specialist",
    "experienced",
    "attending consultant faculty staff professor",
    "expert",
    "master proctor",
)
RUNGS = {word: rung for rung, words in enumerate(LADDER) for word in words.split()}
# Within a rung, these words stand for a year of training.
YEARS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
YEARS |= {"junior": 1.5, "advanced": 4.5, "senior": 4.5, "chief": 5.5}
USUAL_YEAR = 3


def expertise_key(level: str, reference_groups: Collection[str] = ()) -> tuple[bool, int, float]:
    """Sorts from the least expert to the most, with the reference groups last.

    A level that names two rungs, such as `experienced resident`, is on the lower one. Levels that name
    none tie, between residents and fellows.

    >>> sorted(["Attendings", "PGY-10", "fellow", "non-proctor", "PGY2"], key=expertise_key)
    ['non-proctor', 'PGY2', 'PGY-10', 'fellow', 'Attendings']
    """
    is_reference = level.lower() in reference_groups
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^non", "non ", level.casefold()))
    named = [word for each in words for word in (each, each.removesuffix("s")) if word in RUNGS]
    if not named:
        return is_reference, RUNGS[UNKNOWN], 0
    # In `junior consultant`, the first word only qualifies the second.
    rung = min(RUNGS[word] for word in [word for word in named if word not in YEARS] or named)
    years = (float(word) if word.isdecimal() else YEARS.get(word) for word in words)
    return is_reference, rung, next(filter(None, years), USUAL_YEAR)
