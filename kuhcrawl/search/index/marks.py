"""What the operators `link:` and `author:` find a document by, and the names that a page defines."""

from functools import lru_cache

from kuhcrawl import urls
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.search import Description
from kuhcrawl.search.text import definitions, terms, words

# The weight of a defined name, typed just as it is written. A word in the title weighs 2.6, and at most 5 in all.
WHOLE_NAME = 7.0
END_OF_NAME = 6.0
PLAIN_END = 3.6  # `join` is the end of `os.path.join`, but also a word that other pages are about.


def marks_of(described: Description, page: PageRecord | None) -> dict[str, float]:
    """`page` is the one whose text the document is found by."""
    said = [terms.mark("id", described["id"])]
    said += [terms.mark("author", words.plain(word)) for word in words.split(described.get("author", ""))]
    said += map(_link_mark, page.get("links", ()) if page else ())
    marks = dict.fromkeys(said, 0.0)
    for section in page.get("sections", ()) if page else ():
        for place, name in enumerate(definitions.defined_by(section)):
            weight = WHOLE_NAME if place == 0 else END_OF_NAME if definitions.is_code(name) else PLAIN_END
            mark = terms.mark("defines", name)
            marks[mark] = max(weight, marks.get(mark, 0))
    return marks


@lru_cache(maxsize=20_000)  # The pages of a site share most of their links.
def _link_mark(url: str) -> str:
    return terms.mark("link", urls.key(url))
