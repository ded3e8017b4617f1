"""The title of a page, without the name of its site."""

import re
from itertools import pairwise

from kuhcrawl import urls
from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.page.blocks import Block
from kuhcrawl.extract.page.roles import ASIDE

MAX_TITLE_CHARS = 500

_SEPARATOR = re.compile(r"( (?:[-–—·•«»›>/~:]|::|--|//|>>) | ?\|+ ?|: )")
_NO_LETTERS = re.compile(r"[\W_]+")
_SITE_WORD = re.compile(r"\w\.\w|^(?:documentation|docs|manual|blog|news|wiki|online|homepage|magazine|forum)$")
# How manuals name themselves: "Django 3.2 documentation", "Apache HTTP Server Version 2.4", "GTK Reference Manual".
_MANUAL = re.compile(
    r"(?i)(?:\d\.\w+\)? (?:do[ck]umentation|docs|manual|handbuch)|reference manual|version \d+\.[\d.]+"
    r"|do[ck]umentation \(?v?\d+\.[\w.]+\)?)$"
)
_TEMPLATE = re.compile(r"\w< .* > ")  # As in C++'s "Matrix< Scalar > Class", where ">" parts nothing.


def read_title(titles: list[str], blocks: list[Block], site_names: list[str], url: str) -> tuple[str, int | None]:
    """The title, and the number of the block that shows it. `titles` are those that the page declares, best first."""
    names = _site_names(site_names, url)
    headings = _headings(blocks)
    # Titles and headings are compared by their letters alone. Of equal headings the highest and earliest counts.
    shown = {_letters(text): number for number, text in reversed(headings.items())}
    shown = {letters: number for letters, number in shown.items() if letters and letters not in names}
    own_titles = [title[:MAX_TITLE_CHARS] for title in titles if title and _letters(title) not in names]
    declared = [_without_site(title, names, shown, blocks) for title in own_titles]
    for title in declared:
        if _letters(title) in shown:
            return title, shown[_letters(title)]
    headlines = sorted(number for number in shown.values() if _is_headline(blocks[number]))
    candidates = [*declared, *(headings[number] for number in headlines), *titles, *headings.values()]
    title = next(filter(None, candidates), "")
    return title[:MAX_TITLE_CHARS], headlines[0] if headlines else None


def _site_names(declared: list[str], url: str) -> set[str]:
    """The letters of each name that the site may go by: those that it declares, and the parts of its host name."""
    host = urls.host(url).removeprefix("www.")
    names = [*declared, host, host.rpartition(".")[0], *host.split(".")[:-1]]
    return set(map(_letters, names)) - {""}


def _headings(blocks: list[Block]) -> dict[int, str]:
    """The ten highest headings, by the number of their block."""
    numbers = [number for number, block in enumerate(blocks[:1000]) if block.tag in ("h1", "h2", "h3")]
    numbers.sort(key=lambda number: blocks[number].tag)
    return {number: clean(blocks[number].text[:MAX_TITLE_CHARS]).rstrip(" ¶#") for number in numbers[:10]}


def _is_headline(block: Block) -> bool:
    """A linked `<h1>`, or one in the margin, is mostly the site's logo."""
    return block.tag == "h1" and block.role < ASIDE and not block.linked


def _without_site(title: str, names: set[str], shown: dict[str, int], blocks: list[Block]) -> str:
    if _TEMPLATE.search(title):
        return title
    parts = _SEPARATOR.split(title)  # Text and separators alternate.
    whole = len(parts)
    while len(parts) > 2 and _names_site(parts[-1], names):
        parts = parts[:-2]
    while len(parts) > 2 and _names_site(parts[0], names):
        parts = parts[2:]
    title = "".join(parts)
    if len(parts) == 1:
        return title
    # A heading that repeats some consecutive parts of the title tells which of them are the page's own.
    spans = dict.fromkeys("".join(parts[start:end]) for start in range(0, 9, 2) for end in range(start + 1, 12, 2))
    repeated = [span for span in spans if _letters(span) in shown]
    if repeated:
        agreed = _heads_the_text(repeated, shown, blocks)
        rest = "".join(_SEPARATOR.split(title.removesuffix(agreed))[:-2])
        like_a_logo = len(agreed) < len(rest) or _MANUAL.search(agreed)
        has_rival = any(span not in agreed for span in repeated)
        is_logo = len(parts) == whole and title.endswith(agreed) and like_a_logo and not has_rival
        return rest if is_logo and rest else agreed
    if len(parts) == whole and parts[-2] != ": ":  # No known name was cut off, so the last part may be an unknown one.
        rest = "".join(parts[:-2])
        words = parts[-1].split()
        like_a_name = len(words) <= 3 and all(not word.islower() or _SITE_WORD.search(word) for word in words)
        like_a_manual = len(words) <= 7 and _MANUAL.search(parts[-1])
        if like_a_manual or (("|" in parts[-2] or like_a_name) and not _is_subject(parts[-1], rest, blocks)):
            return rest or title
    return title


def _heads_the_text(repeated: list[str], shown: dict[str, int], blocks: list[Block]) -> str:
    """If a banner repeats one part of the title and a headline another, it is the headline that the text follows."""
    longest = [span for span in repeated if not any(span in other and span != other for other in repeated)]
    if len(longest) == 1:
        return longest[0]
    longest.sort(key=lambda span: shown[_letters(span)])
    starts = [shown[_letters(span)] for span in longest]
    stretches = (blocks[start + 1 : end] for start, end in pairwise([*starts, len(blocks)]))
    sizes = [sum(block.size - block.linked for block in stretch if not block.role) for stretch in stretches]
    return max(zip(longest, sizes, strict=True), key=lambda pair: (not _MANUAL.search(pair[0]), pair[1]))[0]


def _is_subject(last: str, rest: str, blocks: list[Block]) -> bool:
    """The end of "1939 - 1945" is no site's name; nor of "Zoo | Lions", if the prose speaks of lions and no zoo."""
    prose = " ".join(block.text[:2000] for block in blocks[:200] if block.size > 80 and not block.linked)
    return last.isdigit() or (len(rest.split()) <= 3 and last in prose and rest not in prose)


def _names_site(part: str, names: set[str]) -> bool:
    letters = _letters(part)
    near = (name for name in names if len(name) > 3 and len(letters) < len(name) + 8)
    return not letters or letters in names or any(name in letters for name in near)


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", text.casefold().replace("ä", "ae").replace("ö", "oe").replace("ü", "ue"))
