"""How notes and errors name cases, features and choices."""

from collections.abc import Iterable, Sequence

from opihouse.errors import OpihouseError
from opihouse.readers.names import did_you_mean, quoted


def first_few(names: Sequence[str], count: int = 4) -> str:
    return ", ".join(names[:count]) + (f" and {len(names) - count} more" if len(names) > count else "")


def unknown(kind: str, name: str, known: Iterable[str | None], context: str = "") -> OpihouseError:
    choices = sorted({choice for choice in known if choice is not None})
    listed = f"{did_you_mean(name, choices)}The choices are: {', '.join(choices) or 'none'}."
    return OpihouseError(f"There is no {kind} {quoted(name)}{context}. {listed}")
