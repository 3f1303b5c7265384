"""What the readers accept. Each limit is above real use: a 12-hour case at 250 Hz fits."""

from opihouse.errors import BadFileError

MAX_RECORDING_S = 24 * 3600
MIN_RATE_HZ = 0.4
MAX_RATE_HZ = 5000
# Rows of any file, and points of a recording's clock once it is filled in at the median interval.
MAX_SAMPLES = 25_000_000
MAX_RECORDING_BYTES = 8 * 2**30
MAX_TABLE_BYTES = 2**30
MAX_TABLE_CELLS = 100_000_000
MAX_WORKBOOK_BYTES = 2**30  # once unpacked
MAX_WORKBOOK_CELLS = 25_000_000
# No unit makes a position, an angle or a grip so large. Loggers write the largest float for a lost sample.
MAX_LOGGED_VALUE = 1e15
MAX_COLUMNS = 2000
MAX_SETTINGS_BYTES = 2**20
MAX_SETTINGS_VALUES = 200_000  # once YAML's aliases are expanded
# Further rows with the same problem are counted in one last issue.
MAX_ISSUES_OF_A_KIND = 20
WRONG_FILE = "Check that it is the right file, and remove what does not belong in it."


def is_accepted_interval(interval_s: float) -> bool:
    return 0.999 / MAX_RATE_HZ <= interval_s <= 1 / MIN_RATE_HZ


def refuse_above(limit: int, found: int, what: str, file: str, remedy: str = WRONG_FILE) -> None:
    if found > limit:
        raise BadFileError(file, f"It has {found:,} {what}, and the limit is {limit:,}.", remedy)
