"""What the operators `link:` and `author:` find a document by, and the names that a page defines."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from kuhcrawl import urls
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.search import Description
from kuhcrawl.search.text import definitions, terms, words

# The weight of a defined name, typed just as it is written. A word in the title weighs 2.6, and at most 5 in all.
WHOLE_NAME = 7.0
END_OF_NAME = 6.0
PLAIN_END = 3.6  # `join` is the end of `os.path.join`, but also a word that other pages are about.


def marks_of(described: Description, page: PageRecord | None, entries: Sequence[EntryRecord]) -> dict[str, float]:
    """`page` and `entries` are those whose texts the document is found by."""
    said = [terms.mark("id", described["id"])]
    said += [terms.mark("author", words.plain(word)) for word in words.split(described.get("author", ""))]
    links = [*(page.get("links", ()) if page else ())]
    links += [url for entry in entries for url in entry.get("links", ())]
    links += [entry["link"] for entry in entries if entry.get("link")]
    said += chain.from_iterable(map(_link_marks, links))
    marks = dict.fromkeys(said, 0.0)
    for section in page.get("sections", ()) if page else ():
        for place, name in enumerate(definitions.defined_by(section)):
            weight = WHOLE_NAME if place == 0 else END_OF_NAME if definitions.is_code(name) else PLAIN_END
            mark = terms.mark("defines", name)
            marks[mark] = max(weight, marks.get(mark, 0))
    return marks


def link_mark(typed: str) -> str:
    """What `link:` looks for. The mere name of a host or a site stands for all of its pages."""
    url = urls.parse_typed(typed)
    if typed.lower() == urls.site(url):
        return terms.mark("link", f"into {urls.site(url)}")
    return terms.mark("link", urls.key(url) if "/" in typed else f"into {urls.keys.bare(urls.host(url))}")


@lru_cache(maxsize=20_000)  # The pages of a site share most of their links.
def _link_marks(url: str) -> tuple[str, ...]:
    """A link leads to an address, and also into a host and a site."""
    return terms.mark("link", urls.key(url)), *_marks_into(urls.origin(url), urls.site(url))


@lru_cache(maxsize=5000)
def _marks_into(origin: str, site: str) -> list[str]:
    return [terms.mark("link", f"into {name}") for name in (urls.keys.bare(urls.host(f"{origin}/")), site)]
