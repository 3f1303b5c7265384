"""Finds a case's id in text, without taking another case's id for it."""

import re
from collections.abc import Iterable


class IdSearch:
    def __init__(self, case_id: str, other_cases: Iterable[str]) -> None:
        self.case_id = case_id
        self.is_short = re.fullmatch(r"[\d.]{,5}|\w", case_id) is not None
        """As a word of a sentence, such an id cannot be told from any other number or letter."""
        self._rivals = {other.lower() for other in other_cases if case_id.lower() in other.lower()}
        # The longest go first, so that P-1-2 is used up before P-1 can match its start.
        ids = "|".join(map(re.escape, sorted({*self._rivals, case_id}, key=len, reverse=True)))
        self._word = re.compile(rf"(?i)(?<![a-z0-9])(?:{ids})(?![a-z0-9])")
        # Between the marks that part cells in a table, or keys and items in YAML and JSON.
        self._cell = re.compile(
            rf"""(?m)(?:^(?: *- )?|[,;|\t\r"'\[{{\ufeff]) *{re.escape(case_id)} *(?:$|[,;|\t\r"'\]}}]|:\s)"""
        )

    def is_word_of(self, text: str) -> bool:
        return any(
            word == self.case_id or word.lower() not in self._rivals for word in self._word.findall(text)
        )

    def is_in(self, text: str) -> bool:
        """As a word, or as a whole cell if the id is short."""
        return self._cell.search(text) is not None if self.is_short else self.is_word_of(text)
