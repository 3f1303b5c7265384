"""What imports remember. It is all hashes, so that an erased case leaves none of its data here."""

import hashlib
import json
from pathlib import Path

from opihouse.errors import BadFileError
from opihouse.files import digest, write_whole
from opihouse.readers.names import spelling_key
from opihouse.study import IMPORTS_FOLDER, Study

ERASED = f"{IMPORTS_FOLDER}/erased.txt"
RECORDINGS = f"{IMPORTS_FOLDER}/recordings.txt"
OLD_LEDGER = "imported.json"


class Fingerprints:
    """A file with one hash on each line."""

    def __init__(self, study: Study, name: str) -> None:
        self.name, path = name, study.root / name
        self.held = set(path.read_text("utf-8-sig", "replace").split() if path.exists() else ())

    def write(self, root: Path) -> str:
        write_whole(root / self.name, "".join(f"{each}\n" for each in sorted(self.held)))
        return self.name


def of_case(case_id: str) -> str:
    return digest(spelling_key(case_id))


def of_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OldLedger:
    """What earlier releases imported into the user's own tables. It is read, and never written."""

    def __init__(self, study: Study) -> None:
        path = study.root / OLD_LEDGER
        try:
            self._held = frozenset(json.loads(path.read_bytes())["fingerprints"] if path.exists() else ())
        except (ValueError, KeyError, TypeError) as error:
            remedy = "Restore it. If you delete it, the next import brings back rows that you removed."
            raise BadFileError(OLD_LEDGER, "This record of earlier imports is damaged.", remedy) from error

    def has(self, *item: object) -> bool:
        return hashlib.sha256(json.dumps(item, sort_keys=True).encode()).hexdigest()[:20] in self._held
