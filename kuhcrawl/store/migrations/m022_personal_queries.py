"""Deletes the counted queries that have an e-mail address, or something like a telephone number."""

import re
import unicodedata

from pymongo.database import Database

from kuhcrawl.model import Document

# These are the patterns of `policy.personal`, as they were at this step.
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


def apply(db: Database[Document]) -> None:
    for name in ("queries", "misses", "relaxed_queries"):
        for asked in db[name].find({}, ["_id"]):
            if _is_personal(unicodedata.normalize("NFKC", asked["_id"])):
                db[name].delete_one(asked)


def _is_personal(text: str) -> bool:
    has_number = any(not _HARMLESS.fullmatch(number) for number in _NUMBER.findall(text))
    return has_number or bool(_EMAIL.search(text) or _SHORT_NUMBER.search(text))
