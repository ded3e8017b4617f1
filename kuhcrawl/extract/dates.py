"""Dates as publishers write them, in eleven languages. Numbers are read day first; no zone means UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache

from kuhcrawl.model import LANGUAGES

_ENGLISH = {name: n for n, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}  # noqa: SIM905
_ZONE_NAMES = {
    -10: "hst", -9: "akst", -8: "pst pt akdt", -7: "mst mt pdt", -6: "cst ct mdt", -5: "est et cdt", -4: "ast at edt",
    -3: "adt brt", 1: "cet met mez bst west", 2: "cest mest mesz eet sast", 3: "eest msk мск", 4: "msd", 5.5: "ist",
    8: "hkt sgt awst", 9: "jst kst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_ZONES = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}

_TIME = re.compile(
    r"(?<![\d+])(?:(\d\d?)(?::| ?h ?)(\d\d?)(?::(\d\d?)(?:[.,]\d+)?)?"
    r"|(?:(?<=kl )|(?<=kl\. )|(?<=klo )|(?<=\d{4} )|(?<=\d{4}, )|(?<=um ))(\d\d?)\.(\d\d)(?:\.(\d\d))?)"
    r"(?!\d)(?: ?([ap])\.?m\b\.?)?"
)
_OFFSET = re.compile(r"(?:^ ?|(?<=gmt)|(?<=utc)| )([+-])(\d\d?)(?::?(\d\d))?(?![\d./-])")
_NUMERIC = re.compile(r"(?<!\d)(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})(?!\d)")
_WORD = re.compile(r"[^\W\d_]+")


def parse_date(text: str) -> datetime | None:
    """The moment in UTC, or None if the text names no day.

    >>> parse_date("Do, 31 Okt 2019 23:52:59 +0100").isoformat(), parse_date("03.04.2005").isoformat()
    ('2019-10-31T22:52:59+00:00', '2005-04-03T00:00:00+00:00')
    """
    text = text.strip()
    if not 6 <= len(text) <= 120:
        return None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text).replace(microsecond=0)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    with suppress(ValueError, OverflowError):
        return _spelled(" ".join(text.lower().replace("\u2212", "-").split()))
    return None


def _spelled(text: str) -> datetime:
    if re.search("[년오]", text):  # Korean platforms write their local time, and "pm" before it.
        text = re.sub("[년월] ?", "-", re.sub(r"오후 (\S+)", r"\1 pm", text)) + " kst"
    text, clock = _take_time(text)
    year, month, day = _numeric_day(text) or _named_day(text)
    if len(year) not in (2, 4):
        raise ValueError(text)
    if len(year) == 2:
        year = ("20" if int(year) < 70 else "19") + year
    return datetime(int(year), month, int(day), tzinfo=UTC) + clock


def _take_time(text: str) -> tuple[str, timedelta]:
    """The text without its time of day, and that time as its distance from midnight in UTC."""
    time = _TIME.search(text)
    if not time:
        return text, timedelta()
    # Groups 1 to 3 hold a time with colons, 4 to 6 one with dots, and 7 the "a" or "p" of "am" and "pm".
    hour, minute, second = (int(time[group] or time[group + 3] or 0) for group in (1, 2, 3))
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError(text)
    if time[7]:
        hour = hour % 12 + (12 if time[7] == "p" else 0)
    after = text[time.end() :]
    if offset := _OFFSET.search(after):
        sign = -1 if offset[1] == "-" else 1
        zone = sign * (int(offset[2]) + int(offset[3] or 0) / 60)
        after = f"{after[: offset.start()]} {after[offset.end() :]}"
    else:
        zone = next((_ZONES[word] for word in _WORD.findall(after) if word in _ZONES), 0)
    return f"{text[: time.start()]} {after}", timedelta(hours=hour - zone, minutes=minute, seconds=second)


def _numeric_day(text: str) -> tuple[str, int, str] | None:
    """The year, the month and the day of a date that is all numbers."""
    if not (found := _NUMERIC.search(text)):
        return None
    first, separator, middle, last = found.groups()
    if len(first) == 4 or (separator == "-" and len(first) == len(last) == 2):
        return first, int(middle), last
    if int(middle) > 12 and separator != ".":  # Only the American order makes sense of it.
        return last, int(first), middle
    return last, int(middle), first


def _named_day(text: str) -> tuple[str, int, str]:
    """The year, the month and the day of a date with the name of a month."""
    # The last name counts, since a weekday comes first and may look like a month: "mar., 5 nov. 2019".
    months = (_ENGLISH.get(word) or _months().get(word) for word in reversed(_WORD.findall(text)))
    month = next(filter(None, months), None)
    day, year, *_ = re.findall(r"\d+", text)
    if month is None:
        raise ValueError(text)
    return (day, month, year) if len(day) == 4 else (year, month, day)


@cache
def _months() -> dict[str, int]:
    """Every month's name, and each shortening of three letters or more that fits only one month."""
    from babel import Locale, localedata

    meanings: dict[str, set[int]] = {}
    for language in (*LANGUAGES, "de_AT", "el", "hu"):
        for forms in Locale.parse(language).months.values():
            for number, name in (*forms["wide"].items(), *forms["abbreviated"].items()):
                word = name.lower().rstrip(".")
                plain = word.translate(str.maketrans("äéû", "aeu"))
                for spelling in {word, plain, word.replace("ä", "ae")}:
                    for length in range(3, len(spelling) + 1):
                        meanings.setdefault(spelling[:length], set()).add(number)
        localedata.clear_caches()  # Babel would keep all that it knows of these languages, 18 MB.
    return {word: min(numbers) for word, numbers in meanings.items() if len(numbers) == 1} | {"mrz": 3}
