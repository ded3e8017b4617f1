"""The number of dated results in each day, week, month or year. The engine counts them along with the facets."""

from calendar import monthrange
from collections import Counter
from datetime import date

from kuhcrawl.model.search import Period, Timeline, Unit
from kuhcrawl.search.filters import moment_of
from kuhcrawl.search.plan import Counts
from kuhcrawl.search.request import Query

UNITS: tuple[Unit, ...] = ("day", "week", "month", "year")  # Each is also a field of the search document.
MAX_PERIODS = 31  # It is less than the values that an engine counts, so no period of a unit that fits is missing.


def numbers(day: date) -> dict[Unit, int]:
    """The periods that hold a day. Neighbouring periods have neighbouring numbers, and a week starts on Monday."""
    days = day.toordinal()
    return {"day": days, "week": (days - 1) // 7, "month": 12 * day.year + day.month - 1, "year": day.year}


def shown(counts: Counts, query: Query) -> Timeline | None:
    """By the finest unit that fits. Over more years than fit, those without results are left out."""
    for unit in UNITS:
        counted = {int(number): count for number, count in counts.get(unit, Counter()).items()}
        span = range(min(counted, default=0), max(counted, default=0) + 1)
        if counted and (len(span) <= MAX_PERIODS or unit == "year"):
            listed = span if len(span) <= MAX_PERIODS else sorted(counted)
            periods = [_period(unit, number, counted.get(number, 0), query) for number in listed]
            return {"unit": unit, "periods": periods}
    return None


def _period(unit: Unit, number: int, count: int, query: Query) -> Period:
    """It ends where the search's own dates do, so that it never widens the search."""
    first, last = _days(unit, number)
    since = max(moment_of(day, is_first=True) for day in (first, query.since or first))
    until = min(moment_of(day, is_first=False) for day in (last, query.until or last))
    return {
        "since": since.isoformat().removesuffix("T00:00:00+00:00"),
        "until": until.isoformat().removesuffix("T23:59:59+00:00"),
        "count": count,
    }


def _days(unit: Unit, number: int) -> tuple[date, date]:
    """The first and the last day of a period."""
    match unit:
        case "day":
            return date.fromordinal(number), date.fromordinal(number)
        case "week":
            return date.fromordinal(7 * number + 1), date.fromordinal(min(7 * number + 7, date.max.toordinal()))
        case "month":
            year, month = number // 12, number % 12 + 1
            return date(year, month, 1), date(year, month, monthrange(year, month)[1])
    return date(number, 1, 1), date(number, 12, 31)
