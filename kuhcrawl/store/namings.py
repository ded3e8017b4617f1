"""The texts of the links to a page, each with the standing of the page that it is on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kuhcrawl import urls
from kuhcrawl.model.links import LinkRecord, LinkText
from kuhcrawl.model.sites import SiteRules
from kuhcrawl.store import pages, sites
from kuhcrawl.store.connection import Store


@dataclass(frozen=True)
class Naming:
    """What a live page calls another, and how that page stands itself."""

    text: LinkText
    limits: Sequence[str]  # As they are noted on the page.
    rules: SiteRules


def of_links(store: Store, links: Iterable[LinkRecord]) -> Iterator[tuple[str, Naming]]:
    """Each comes with the key of the page that it names."""
    texts = [(link["_id"], text) for link in links for text in _link_texts(link)]
    sources = pages.find(store, {text["page"] for _, text in texts}, ["state", "limits"])
    rules = sites.rules(store, sources)
    for key, text in texts:
        source = sources.get(text["page"])
        if source and source["state"] in ("live", "duplicate"):
            yield key, Naming(text, source.get("limits", ()), rules.at(text["page"]))


def _link_texts(link: LinkRecord) -> Iterator[LinkText]:
    """A link's first text is from the page that it was found on. Older releases noted no source for the later ones."""
    later = {text["text"]: text for text in link.get("later_texts", ())}
    found_on = link.get("found_on")
    for number, text in enumerate(link.get("texts", ())):
        page = urls.key(found_on) if not number and found_on and urls.site(found_on) == link["site"] else link["_id"]
        yield later.get(text) or LinkText(site=link["site"], page=page, text=text)
    yield from link.get("foreign_texts", ())
