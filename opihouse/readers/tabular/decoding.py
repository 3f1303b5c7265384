"""Turn a text file's bytes into text."""

import re

from opihouse.errors import BadFileError

# In Shift JIS and its kin, a character's second byte may be an ASCII sign.
NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][\x40-\xff]*")


def decode(data: bytes, stated: str | None, name: str, setting: str) -> tuple[str, str]:
    """Return the text and the encoding that it was read in."""
    found = _detected(data)
    if (
        found
        and not found.lower().startswith("utf")
        and (words := dict.fromkeys(NON_ASCII_WORD.findall(data)))
    ):
        # English headers and ids would outvote the few words that show the encoding.
        found = _detected(b" ".join(words)) or found
    encoding = (found or "utf-8").lower()
    # The setting is for the study's legacy files, which may sit beside Unicode ones.
    if stated and not (found and encoding.startswith("utf")):
        encoding = stated
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        remedy = f"Save it as UTF-8 text, or give its encoding as {setting}.encoding in study.yml."
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise BadFileError(name, f"It is not text in {encoding}.", remedy, line) from error
    if not encoding.startswith("utf"):
        _refuse_mixture(data, name, has_long_characters=len(text) < len(data))
    return text, encoding


def _detected(data: bytes) -> str | None:
    import chardet

    return chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data) + 1
    )["encoding"]


def _refuse_mixture(data: bytes, name: str, has_long_characters: bool) -> None:
    """In any one encoding, the rows that another program added would be garbled, and split a group in two."""
    runs = dict.fromkeys(re.findall(rb"[\x80-\xff]+", data))
    in_utf8 = [run for run in runs if run.decode(errors="ignore").encode() == run]
    others = [run for run in runs if run.decode(errors="ignore").encode() != run]
    # A few Chinese, Japanese or Korean words are valid UTF-8 by chance.
    if others and len(in_utf8) > (len(runs) / 5 if has_long_characters else 0):
        utf8_line, other_line = (_first_line(data, each[0]) for each in (in_utf8, others))
        cause = f"The file mixes encodings: line {utf8_line} has text in UTF-8, and this line in another."
        remedy = "Open it as UTF-8, type the letters that look wrong again, and save it as UTF-8."
        raise BadFileError(name, cause, remedy, other_line)


def _first_line(data: bytes, run: bytes) -> int:
    found = next(each for each in re.finditer(rb"[\x80-\xff]+", data) if each[0] == run)
    return len(data[: found.end()].splitlines())
