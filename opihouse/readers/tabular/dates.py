"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta

ORDERS = ("day_first", "month_first", "year_first")
_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_NUMERIC = re.compile(r"(\d{1,4})(?:[-/.]|年) ?(\d{1,2})(?:[-/.]|月) ?(\d{1,4})[.日]?" + _TIME)
_EXCEL_EPOCH = date(1899, 12, 30)
_EXCEL_DAYS = range(25_569, 73_051)  # 1970 to 2099


def _valid(year: str, month: str, day: str) -> date | None:
    try:
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if len(year) > 2 else "%y %m %d").date()
    except ValueError:
        return None


def _with_month_name(text: str, year_first: bool) -> date | None:
    from dateutil import parser  # type: ignore[import-untyped, unused-ignore]

    try:
        # The parser takes what the text lacks from the default, so a whole date ignores it.
        found = {
            parser.parse(
                text, default=datetime(n, n, n), ignoretz=True, dayfirst=True, yearfirst=year_first
            ).date()
            for n in (1, 3)
        }
    except (ValueError, OverflowError):
        return None
    return found.pop() if len(found) == 1 else None


def readings(text: str, year_first: bool = False) -> dict[str, date]:
    """The date that the text gives in each order of day, month and year in which it is valid.

    14-Mar-24 starts with its day, as spreadsheets write it, unless `year_first` says otherwise.
    """
    if parts := _NUMERIC.fullmatch(text):
        first, second, third = parts.groups()
        if len(first) < 3:
            found = {"day_first": _valid(third, second, first), "month_first": _valid(third, first, second)}
            if len(first) == 2 and len(third) <= 2:
                found["year_first"] = _valid(first, second, third)
            return {order: day for order, day in found.items() if day}
        day = _valid(first, second, third)
    elif re.fullmatch(r"(19|20)\d{6}", text):
        day = _valid(text[:4], text[4:6], text[6:])
    elif re.fullmatch(r"\d{5}([.,]\d+)?", text) and int(text[:5]) in _EXCEL_DAYS:
        day = _EXCEL_EPOCH + timedelta(days=int(text[:5]))
    else:
        day = (
            _with_month_name(text, year_first)
            if len(text) < 50 and re.search(r"\d.*[A-Za-z]{3}|[A-Za-z]{3}.*\d", text)
            else None
        )
    return dict.fromkeys(ORDERS, day) if day else {}


def lacks_century(text: str) -> bool:
    return not re.search(r"\d{4}", text)


def possible_orders(all_readings: Collection[dict[str, date]]) -> list[str]:
    """The orders in which every date of a column is valid."""
    return [order for order in ORDERS if all(order in each for each in all_readings if each)]
