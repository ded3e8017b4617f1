"""Tells a site that is out of order from one whose pages really change, move and go.

Answers that are the same for the purpose have the same signature. A site is out of order while much of it gives
answers with one signature.
"""

import re
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.model.extracted import Page
from kuhcrawl.model.pages import PageRecord

LEAST_PAGES = 3
ALWAYS_TOO_MANY = 20  # So many pages with one new text are a fault, however large the site is.
WITNESSES = 2  # So many other pages must answer well before a doubtful answer is believed.
GOOD_TEXT_CHARS = 200
POORER_SHARE = 1 / 3
MISSING = "missing"  # The signature of 404 and 410.
ITSELF = "itself"  # So begins the signature of a redirect that ends on the stored page at its new address.
_STAMP = re.compile(r"\d+[:./-]\d[\d:./-]*|\b(?=\w*\d)\w{6,}")  # A time, a date, an address or a request id.


def is_widespread(signature: str, alike: int, healthy: int, site_pages: int) -> bool:
    """Whether the pages with this answer are a third of those that were asked lately, and no mere few."""
    if signature.startswith("text ") and alike >= ALWAYS_TOO_MANY:
        return True
    enough = alike >= LEAST_PAGES or alike == site_pages > 1
    return enough and 2 * alike >= healthy


def is_replaced(before: PageRecord, page: Page) -> bool:
    """Whether the new text could be another page altogether, rather than an edit of the stored one."""
    if page.content_hash == before.get("content_hash") and page.title == before.get("title"):
        return False
    shared_marks = set(before.get("marks") or ()).intersection(page.marks or ())
    return len(shared_marks) <= 1  # One mark stands for the title alone.


def is_poorer(before: PageRecord, page: Page) -> bool:
    """Whether most of a good page's text is missing, or all of its links."""
    length = len(before.get("text") or "")
    has_lost_text = length >= GOOD_TEXT_CHARS and len(page.text) < length * POORER_SHARE
    return has_lost_text or (len(before.get("links", ())) > 1 and not page.links and not page.nofollow)


def is_same_page(before: PageRecord, landing: PageRecord) -> bool:
    """Whether what a redirect ends on is the stored page at a new address."""
    return any(before.get(name) and before.get(name) == landing.get(name) for name in ("title", "content_hash"))


def text_signature(url: str, title: str, text: str) -> str:
    """An error page often has the page's own title or headline, its path and the time, so those do not count."""
    headline, _, rest = text.partition("\n")
    words = (rest if rest and len(headline) < len(rest) else text).replace(title, "").strip()
    path = _path(url)
    if path != "/":
        words = words.replace(path, "/").replace(unquote(path), "/")
    return "text " + xxh3_64_hexdigest(_STAMP.sub("", words).encode())


def redirect_signature(url: str, target: str) -> str:
    """A parameter that only says where the visitor came from, as in `/login?next=/zoo`, does not count."""
    place, _, query = urls.key(target).partition("?")
    path = unquote(_path(url))
    telling = [pair for pair in query.split("&") if not unquote(pair).endswith(path)]
    return f"redirect {place}?{'&'.join(telling)}"


def _path(url: str) -> str:
    return url.removeprefix(urls.origin(url))
