"""What else a page is called: by its headings, its address, and the links that lead to it. Each text has a weight."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from kuhcrawl import urls
from kuhcrawl.model.extracted import Section
from kuhcrawl.model.links import LinkText
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.search.standing import Standing
from kuhcrawl.search.text import definitions, terms, words
from kuhcrawl.store.facts import Facts

# A word in the body weighs about 1, and one in the title 2.6.
HOST, DEFINED, OWN_LINK, HEADING, PATH = 3.4, 2.4, 1.6, 1.3, 0.9
FOREIGN_LINK = (0.25, 1.2, 2.0)  # By the number of sites that use the word. One alone cannot lift a page.
MAX_PATH_WORDS = 12
_NO_NAMES = frozenset(("html", "htm", "php", "asp", "aspx", "jsp", "index", "default", "pdf", "www"))

Names = list[tuple[str, float]]


def names_of(facts: Facts, found: Standing, url: str, language: str) -> Names:
    own, foreign = _link_texts(facts, found)
    own_texts = " ".join(text["text"] for text in own)
    names = [*_of_address(url), (own_texts, OWN_LINK), *_of_foreign_links(foreign, language)]
    return [*names, *_of_sections(facts.page.get("sections", []))] if facts.page else names


def headings_of(page: PageRecord | None) -> list[str]:
    """Its headings, and the names that they define."""
    sections = page.get("sections", ()) if page else ()
    return [text for section in sections for text in (*definitions.defined_by(section), _heading(section))]


def inlinks(facts: Facts, found: Standing) -> int:
    """Each other site but the first counts as four links, so one site alone cannot lift a page."""
    _, foreign = _link_texts(facts, found)
    foreign_sites = {text["site"] for text in foreign}
    return facts.link.get("inlinks", 0) + 4 * max(len(foreign_sites) - 1, 0)


def _link_texts(facts: Facts, found: Standing) -> tuple[list[LinkText], list[LinkText]]:
    """Those from its own site, and those from others."""
    texts = [naming.text for naming in facts.namings if found.takes(naming)]
    own = [text for text in texts if text["site"] == facts.link["site"]]
    return own, [text for text in texts if text not in own]


def _of_address(url: str) -> Names:
    """A front page is called by its host, and any other page by the words of its path."""
    if _is_front_page(url):
        host = urls.keys.bare(urls.host(url))
        name = host.rpartition(".")[0] or host
        return [(name, HOST), (words.joined(host), HOST)]
    found = words.split(unquote(urlsplit(url).path))
    telling = [word for word in found if word.isalpha() and len(word) > 2 and word not in _NO_NAMES]
    return [(" ".join(telling[-MAX_PATH_WORDS:]), PATH)]


def _is_front_page(url: str) -> bool:
    return urls.key(url).partition("/")[2] == ""


def _of_sections(sections: Sequence[Section]) -> Names:
    defined = [words.joined(name.lower()) for section in sections for name in definitions.defined_by(section)]
    return [(" ".join(defined), DEFINED), (" ".join(map(_heading, sections)), HEADING)]


def _heading(section: Section) -> str:
    """That of a function or a class is its signature, whose words say little."""
    return "" if section["anchor"] in definitions.defined_by(section) else section["title"]


def _of_foreign_links(texts: Sequence[LinkText], language: str) -> Names:
    sites: dict[str, set[str]] = defaultdict(set)
    spellings = {}
    for found in texts:
        for word in (*words.split(found["text"]), *words.joined_words(found["text"])):
            [term, *_] = terms.terms_of(word, language)
            sites[term].add(found["site"])
            spellings[term] = word
    return [(spellings[term], FOREIGN_LINK[min(len(sites[term]), len(FOREIGN_LINK)) - 1]) for term in sites]
