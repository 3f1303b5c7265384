"""Keeps Python's garbage collector from taking a fifth of a refresh."""

import atexit
import gc


def collect_rarely() -> None:
    """dbt makes a million lasting objects, which would be scanned again and again, and once more at exit."""
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
