"""The record of what was imported, so that what the user then edits or deletes does not come back."""

import hashlib
import json
from pathlib import Path

from opihouse.errors import BadFileError

FILE_NAME = "imported.json"
FORMAT_VERSION = 1


class Ledger:
    """Holds fingerprints alone, so a deleted case leaves none of its data here."""

    def __init__(self, study_root: Path) -> None:
        self.earlier: frozenset[str] = frozenset()
        self.new: set[str] = set()
        path = study_root / FILE_NAME
        if not path.exists():
            return
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise BadFileError(FILE_NAME, "A newer release of opihouse wrote it.", "Upgrade opihouse.")
            self.earlier = frozenset(stored["fingerprints"])
        except (ValueError, KeyError, TypeError) as error:
            remedy = "Restore it. If you delete it, the next import brings back rows that you removed."
            raise BadFileError(FILE_NAME, "This record of earlier imports is damaged.", remedy) from error

    def record(self, *item: object) -> bool:
        """Note an item as imported, and say whether an earlier import had it."""
        fingerprint = hashlib.sha256(json.dumps(item, sort_keys=True).encode()).hexdigest()[:20]
        if fingerprint in self.earlier:
            return True
        self.new.add(fingerprint)
        return False

    def write(self, path: Path) -> None:
        stored = {"format_version": FORMAT_VERSION, "fingerprints": sorted(self.earlier | self.new)}
        path.write_text(json.dumps(stored, indent=0), encoding="utf-8")
