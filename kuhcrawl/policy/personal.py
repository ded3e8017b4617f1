"""Which queries may tell who has asked them. Their words are never stored."""

import re
import unicodedata

_EMAIL = re.compile(
    r"\w@[^\W\d]"  # Also one that is cut short.
    r"|\w(?: ?@ ?| ?[(\[]at[)\]] ?| at | ät )[\w-]+(?: ?\. ?| dot | punkt )[^\W\d]{2}"
)
# Long numbers that homework is full of: a span of years, a date, and a round number.
_HARMLESS = re.compile(
    r"(?:1\d|20)\d\d ?[-–/] ?(?:1\d|20)\d\d"
    r"|[0-3]?\d[./] ?[0-3]?\d[./] ?(?:1\d|20)\d\d|(?:1\d|20)\d\d-[01]\d-[0-3]\d"
    r"|[1-9]\d{0,2}(?:[., ]?000)+"
)
_NUMBER = re.compile(r"\d(?:[\W_]{0,3}\d){5,}")  # Six digits, however they are grouped.
_SHORT_NUMBER = re.compile(r"\b(?:tel|telefon|telephone|phone|handy)(?:nummer|nr| number)?(?: ist?)?\W*\d(?: ?\d){3}")


def is_personal(query: str) -> bool:
    """Whether a query has an e-mail address, or something like a telephone number.

    >>> is_personal("Mia, Hauptstr. 5, 0171/234 56 78"), is_personal("mia@example.org"), is_personal("Krieg 1939-1945")
    (True, True, False)
    """
    text = " ".join(unicodedata.normalize("NFKC", query).lower().split())
    has_number = any(not _HARMLESS.fullmatch(number) for number in _NUMBER.findall(text))
    return has_number or bool(_EMAIL.search(text) or _SHORT_NUMBER.search(text))
