"""Learns that a host is an alias of another, because it keeps serving the same pages at the same paths."""

from kuhcrawl import urls
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.search import standing
from kuhcrawl.store import Store, pages, sites

LEAST_PAGES = 8
LEAST_SHARE = 0.8  # So much of a host must be the same, because shared terms and imprints do not make a mirror.
MAX_ALIASES = 1000  # A server that answers for any host name has no end of mirrors.
_SAMPLE = 50
_FIELDS = ("content_hash", "title", "state", "canonical")


def learn(store: Store, stored: list[PageRecord]) -> None:
    """Look at the hosts of those just stored pages whose original has the same path on another host."""
    pairs = set()
    for page in stored:
        host, _, path = page["_id"].partition("/")
        target, _, target_path = (page.get("original") or "").partition("/")
        if target and path == target_path:
            pairs.add((host, target))
    for host, target in sorted(pairs):
        if _is_mirror(store, host, target) and _may_fold(store, host, target):
            is_other_site = urls.site(f"http://{host}/") != urls.site(f"http://{target}/")
            sites.add_alias(store, host, target, is_taken_for_copy=is_other_site)


def _is_mirror(store: Store, host: str, target: str) -> bool:
    sample = [page for page in pages.on_host(store, host, _FIELDS, _SAMPLE) if page["state"] in ("live", "duplicate")]
    if len(sample) < LEAST_PAGES:
        return False
    by_twin_key = {target + page["_id"].removeprefix(host): page for page in sample}
    twins = [(by_twin_key[key], twin) for key, twin in pages.find(store, by_twin_key, _FIELDS).items()]
    same = [page for page, twin in twins if _same_content(page, twin)]
    texts = {page["content_hash"] for page in same} - {None}

    # A host that holds most originals, or that the other names as canonical, is the real one.
    holds_originals = sum(page["state"] == "live" for page in same) > len(same) / 2
    is_canonical = any(_canonical_key(twin) == page["_id"] for page, twin in twins)
    mostly_same = len(texts) >= LEAST_PAGES and len(same) >= LEAST_SHARE * len(sample)
    return mostly_same and not holds_originals and not is_canonical


def _same_content(page: PageRecord, twin: PageRecord) -> bool:
    return page["content_hash"] == twin["content_hash"] and page["title"] == twin["title"]


def _canonical_key(page: PageRecord) -> str | None:
    canonical = page.get("canonical")
    return urls.key(canonical) if canonical else None


def _may_fold(store: Store, host: str, target: str) -> bool:
    """Aliases never form a circle, and a well-known site never becomes an alias of one that may be copying it."""
    names = [urls.site(f"http://{each}/") for each in (host, target)]
    known = sites.get(store, names)
    aliases = {alias["host"] for site in known.values() for alias in site.get("aliases", ())}
    if host in aliases or target in aliases or len(aliases) >= MAX_ALIASES:
        return False
    own, other = (known.get(name, {}) for name in names)
    outranks = own.get("approved") or own.get("linked_by", 0) > 2 * other.get("linked_by", 0) + 2
    is_banned = any(found.is_banned for found in standing.of_keys(store, [f"{host}/", f"{target}/"]).values())
    return names[0] == names[1] or not (outranks or is_banned)
