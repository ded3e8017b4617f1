"""The rules that recognise spam. Each asks for strong evidence: a miss costs less than an honest page that is lost."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from kuhcrawl import urls
from kuhcrawl.model.extracted import Page

# The words below are model-labelled.
_WARES = frozenset((
    "viagra", "cialis", "levitra", "pills", "pharmacy", "casino", "casinos", "poker", "slots", "betting", "jackpot",
    "payday", "loan", "loans", "kredit", "kredite", "replica", "porn", "porno", "xxx", "escort", "escorts", "cheap",
    "cheapest", "billig", "billige", "günstig", "günstige", "buy", "kaufen", "discount", "bonus", "backlinks", "forex",
))  # fmt: skip
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE = re.compile(r"[^.!?\n]+")
_SAMPLE_CHARS = 4000


@dataclass(frozen=True, slots=True)
class Evidence:
    """How a page shows its text."""

    statements: list[str]  # The main text without its lists of links.
    paragraphs: list[str]  # The same, also without headings, tables and code.
    hidden: list[str]  # The text of each element that is not displayed.
    concealed: list[str]  # The text of each element that a trick makes invisible.
    linked: str  # The text of lists of links.


def broken_rule(page: Page, url: str, evidence: Evidence) -> str | None:
    """`hidden_text`, `link_farm`, `keyword_stuffing`, or None."""
    if any(map(_is_bait, evidence.hidden + evidence.concealed)) or any(
        _is_trick(text, page, url, evidence) for text in evidence.concealed
    ):
        return "hidden_text"
    if len(page.links) >= 30 and _is_farm(page, url, evidence):
        return "link_farm"
    longest = max(evidence.paragraphs, key=len, default="")[:_SAMPLE_CHARS].replace("\n", " ")
    prose = "\n".join(text[:_SAMPLE_CHARS].replace("\n", " ") for text in evidence.paragraphs[:200])
    if _is_stuffed(prose) or (len(prose) > len(longest) > 600 and _is_stuffed(longest)):
        return "keyword_stuffing"
    return None


def _is_stuffed(text: str) -> bool:
    """A few words make up much of the text. A refrain or a repeated notice counts once, unless it sells something."""
    text = text[:_SAMPLE_CHARS].lower()
    words = text.split()
    if len(words) < 40 or (len(set(words)) > 0.4 * len(words) and not _is_crowded(words)):
        return False
    wares = _wares(words)
    selling = len(set(wares)) > 1 and len(wares) >= max(6, len(words) / 12)
    if not selling:
        long_lines = "\n".join(line for line in text.splitlines() if line.count(" ") >= 8)
        text = " ".join(dict.fromkeys(" ".join(_WORD.findall(each)) for each in _SENTENCE.findall(long_lines)))
    words = _WORD.findall(text)
    if len(words) < (40 if selling else 80) or "lorem" in words:  # Shorter ones are tongue twisters and exercises.
        return False
    pairs = Counter(pair for pair in pairwise(words) if len(pair[0]) > 2 < len(pair[1]))
    repeated = max(pairs.values(), default=0)
    return selling or _is_crowded(words, 0.2) or (repeated >= max(12, len(words) / 12) and _is_crowded(words))


def _wares(words: list[str]) -> list[str]:
    return [bare for word in words if (bare := word.strip(",.;!|")) in _WARES]


def _is_crowded(words: list[str], share: float = 0.1) -> bool:
    return any(len(word) > 3 and count >= max(10, share * len(words)) for word, count in Counter(words).most_common(3))


def _is_bait(text: str) -> bool:
    """Menus, tabs and help for screen readers are hidden too, so what counts is what the text says."""
    text = text[:_SAMPLE_CHARS].lower()
    words = text.split()
    if len(words) < 8:
        return False
    if len(words) >= 40 and len(set(words)) <= len(words) / 8 and len(set(_WORD.findall(text))) > 2:
        return True
    wares = _wares(words)
    return (len(set(wares)) >= 3 and len(wares) >= len(words) / 5) or ("\n" not in text and _is_stuffed(text))


def _is_trick(text: str, page: Page, url: str, evidence: Evidence) -> bool:
    """Many words without a sentence, unless they are a menu; or as many lines as there are sites linked."""
    lines = text.split("\n")
    for line in lines:
        if len(line.split()) >= 25 and not re.search(r"[.!?:]", line):
            return line not in " ".join(evidence.linked.split()) or len(_other_sites(page, url)) >= 10
    return len(lines) >= 15 and len(lines) / 2 < len(_other_sites(page, url)) < 2 * len(lines)


def _other_sites(page: Page, url: str) -> set[str]:
    return {urls.site(link) for link in page.links[:1000]} - {urls.site(url)}


def _is_farm(page: Page, url: str, evidence: Evidence) -> bool:
    """Little but links, to many sites, with the same few words or with wares. A directory names what it links to."""
    if len(evidence.linked) < sum(map(len, evidence.paragraphs)):
        return False
    sites = _other_sites(page, url)
    if len(sites) < max(20, len(page.links[:1000]) / 10):
        return False
    text = evidence.linked[: 5 * _SAMPLE_CHARS].lower()
    words = re.findall(r"[^\W\d_]{2,}", text)
    selling = len(_wares(words)) >= max(10, len(words) / 10)
    return selling or (len(sites) >= 50 and len(set(words)) < len(sites) / 3)
