"""What the times in a table count, as its headers or its cells say."""

import re

from opihouse.readers.names import name_key, snake_case

WORDS = {
    "s": ("s", "sec", "secs", "second", "seconds", "秒"),
    "ms": ("ms", "msec", "millis", "millisecond", "milliseconds"),
    "us": ("us", "μs", "usec", "micros", "microseconds"),
    "ns": ("ns", "nsec", "nanos", "nanoseconds"),
    "minutes": ("min", "mins", "minute", "minutes", "分"),
    "hours": ("h", "hr", "hrs", "hour", "hours"),
    "frames": ("frame", "frames"),
}
UNITS = {word: unit for unit, words in WORDS.items() for word in words}
# As fractions, so that 60 ms is the same float as a typed 0.06.
SECONDS = {
    "s": (1, 1),
    "ms": (1, 1e3),
    "us": (1, 1e6),
    "ns": (1, 1e9),
    "minutes": (60, 1),
    "hours": (3600, 1),
}
RATE_HEADERS = ("frame_rate_hz", "frame_rate", "fps")
STEMS = {
    "start_s": ("start", "start_time", "begin", "begin_time", "onset"),
    "stop_s": ("stop", "stop_time", "end", "end_time"),
    "time_s": ("time", "timestamp"),
    "sigma_s": ("sigma",),
}
FRAME_HEADERS = {
    "start_s": ("frame_start", "first_frame"),
    "stop_s": ("frame_stop", "frame_end", "last_frame"),
    "time_s": ("frame", "frame_no", "frame_number", "frame_index"),
}


def header_unit(header: str) -> str | None:
    """The unit that a header names beyond doubt.

    >>> [header_unit(each) for each in ("Start (min)", "FrameNo", "endframe", "frame_time", "t (10 ms)")]
    ['minutes', 'frames', 'frames', None, None]
    """
    words = re.sub(r"_?(no|nr|num|number|index|idx|id)$", "", snake_case(header))
    if re.search(r"frames?$|^frames?_?(start|begin|stop|end)$", words):
        return "frames"
    # Neither min:sec nor 1/100 s is a number of seconds.
    if ":" in header.rstrip(": ") or re.search(r"(^|_)\d+_[^_]+$", words):
        return None
    # s.ms is seconds with their decimals, but 1.30 in min.sec is a minute and a half.
    if re.search(r"(^|_)(ss?|secs?)_[mun]s(ecs?)?$", words) and not re.search(r"(^|_)(mm?|min)_s", words):
        return "s"
    *_, before, last = (None, *map(UNITS.get, snake_case(header).split("_")))
    return None if before not in (None, "frames") or "ss" in words.split("_") else last


def header_keys(column: str) -> set[str]:
    """The headers that stand for a column of times without a mapping, such as start_ms for start_s."""
    units = ("", *UNITS, *(f"in_{word}" for word in UNITS))
    headers = [f"{stem}_{unit}" for stem in STEMS[column] for unit in units]
    return {name_key(header) for header in (*headers, *FRAME_HEADERS.get(column, ()))}
