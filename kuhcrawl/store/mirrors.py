"""Learns that a host is an alias of another, because it keeps serving the same pages at the same paths."""

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.store import sites
from kuhcrawl.store.connection import Store

LEAST_PAGES = 8
LEAST_SHARE = 0.8  # Of the host's pages. Shared terms and imprints do not make a mirror.
_SAMPLE = 50


def learn(store: Store, pages: list[Document]) -> None:
    """Look at the hosts of those just stored `pages` whose original has the same path on another host."""
    pairs = set()
    for page in pages:
        host, _, path = page["_id"].partition("/")
        target, _, target_path = (page.get("original") or "").partition("/")
        if target and path == target_path:
            pairs.add((host, target))
    for host, target in sorted(pairs):
        if _mirrors(store, host, target) and _may_fold(store, host, target):
            sites.add_alias(store, host, target)


def _mirrors(store: Store, host: str, target: str) -> bool:
    fields = ("content_hash", "title", "state", "canonical")
    on_host = {"_id": {"$gte": f"{host}/", "$lt": f"{host}0"}}  # "0" follows "/".
    found = store.db.pages.find(on_host, fields).limit(_SAMPLE)
    own = {target + page["_id"][len(host) :]: page for page in found if page["state"] in ("live", "duplicate")}
    if len(own) < LEAST_PAGES:
        return False
    twins = [(own[twin["_id"]], twin) for twin in store.db.pages.find({"_id": {"$in": list(own)}}, fields)]
    same = [page for page, twin in twins if all(page.get(name) == twin.get(name) for name in ("content_hash", "title"))]
    texts = {page["content_hash"] for page in same} - {None}
    # A host that holds most originals, or that both name as canonical, is the real one.
    leads = sum(page["state"] == "live" for page in same) > len(same) / 2
    named = any(urls.key(twin["canonical"]) == page["_id"] for page, twin in twins if twin.get("canonical"))
    return len(texts) >= LEAST_PAGES and len(same) >= LEAST_SHARE * len(own) and not leads and not named


def _may_fold(store: Store, host: str, target: str) -> bool:
    """Never in a circle, and never a known site into a lesser one, which may be copying it."""
    names = [urls.site(f"http://{each}/") for each in (host, target)]
    known = sites.get(store, names)
    own, other = (known.get(name, {}) for name in names)
    if any(alias["host"] in (host, target) for site in known.values() for alias in site.get("aliases", ())):
        return False
    outranks = own.get("approved") or own.get("linked_by", 0) > 2 * other.get("linked_by", 0) + 2
    return names[0] == names[1] or not (outranks or sites.blocked(store, names))
