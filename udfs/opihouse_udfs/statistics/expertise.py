"""The order of the levels of expertise, and which of them set the benchmarks by default."""

import re
from collections.abc import Collection

UNKNOWN = "?"
# Least expert first. The words of one rung are equals.
LADDER = (
    "student ms nurse nursing",
    "beginner naive",
    "novice",
    "junior",
    "inexperienced",
    "non not no un less semi",
    "intern fy",
    "trainee resident registrar house pgy r ct st",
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
YEARS: dict[str, float] = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
YEARS |= {"junior": 1.5, "advanced": 4.5, "senior": 4.5, "chief": 5.5}
USUAL_YEAR = 3
# These may stand beside a senior title. Any other word may take the title back, as in `staff grade`.
QUALIFIER = re.compile(
    r"surg\w*|physician|doctor|member|group|level|clinical|robotic|console|general|senior|junior|chief"
    r"|assistant|associate|very|highly|\w+olog(ist|y|ical)"
)


def is_reference(level: str, reference_groups: Collection[str] | None = None) -> bool:
    """Whether the level is among the stated groups, or where none are stated, plainly a senior one.

    >>> [is_reference(level) for level in ("Faculty", "Consultant urologists", "Not experienced", "Fellow")]
    [True, True, False, False]
    """
    if reference_groups is not None:
        return level.lower() in reference_groups
    titles = [word for word in _words(level) if not QUALIFIER.fullmatch(word)]
    return bool(titles) and all(RUNGS.get(word, 0) >= RUNGS["experienced"] for word in titles)


def expertise_key(level: str, reference_groups: Collection[str] | None = None) -> tuple[bool, int, float]:
    """Sorts from the least expert to the most, with the reference groups last.

    A level that names two rungs, such as `experienced resident`, is on the lower one. Levels that name
    none tie, between residents and fellows.

    >>> sorted(["Attendings", "PGY-10", "fellow", "non-proctor", "PGY2"], key=expertise_key)
    ['non-proctor', 'PGY2', 'PGY-10', 'fellow', 'Attendings']
    """
    in_reference, words = is_reference(level, reference_groups), _words(level)
    named = [word for word in words if word in RUNGS]
    if not named:
        return in_reference, RUNGS[UNKNOWN], 0
    # In `junior consultant`, the first word only qualifies the second.
    rung = min(RUNGS[word] for word in [word for word in named if word not in YEARS] or named)
    years = (float(word) if word.isdecimal() else YEARS.get(word) for word in words)
    return in_reference, rung, next(filter(None, years), USUAL_YEAR)


def _words(level: str) -> list[str]:
    """In lower case and in the singular."""
    found = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^non", "non ", level.casefold()))
    return [word if word in RUNGS else word.removesuffix("s") for word in found]
