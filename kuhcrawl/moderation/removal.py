"""Ends a coverage, and deletes what only it has brought."""

from dataclasses import dataclass

from kuhcrawl import urls
from kuhcrawl.feeds import tracks
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import pages
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import coverages as control
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.policy.coverage import Coverages
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, changes, coverages, covered, deletion, sites
from kuhcrawl.store import pages as stored_pages


@dataclass
class Removal:
    """What would go with a coverage. A page stays if another coverage reaches it, or a partner lists it."""

    coverage: CoverageRecord
    pages: list[str]
    links: list[str]
    feeds: list[FeedRecord]


def prepare(store: Store, name: str) -> Removal:
    coverage = control.get(store, name)
    holdings = Holdings(store, Rulebook(store, HostsFile("")), coverage)
    wider = {other: record for other, record in coverages.around(store, [name]).by_scope.items() if other != name}
    others = Coverages(wider, store.config)
    found = covered.pages(store, coverage, ["url"])
    keys = [page["_id"] for page in found if holdings.owns(page["_id"]) and not others.reaching(page["url"])]
    of_posts = coverages.around(store, holdings.entries)
    keys += [key for key in stored_pages.find(store, holdings.entries, ["state"]) if not of_posts.owner(key)]
    doomed = set(keys) - deletion.listed(store, keys)
    stays = holdings.states.keys() - doomed
    known = [] if others.owner(name) else covered.link_keys(store, coverage)
    links = doomed.union(key for key in known if holdings.owns(key) and key not in stays)
    feeds = [feed for feed in holdings.feeds if doomed.issuperset(map(urls.key, feed["found_on"]))]
    feeds += holdings.feeds_only_of(doomed)
    return Removal(coverage, sorted(doomed), sorted(links), feeds)


def carry_out(store: Store, removal: Removal) -> Change:
    """Nothing is deleted while it may be in the index, and the coverage goes last, so that this can be repeated."""
    name, site = removal.coverage["_id"], removal.coverage["site"]
    indexer.catch_up(store)  # With the index out of reach, it fails here and has changed nothing.
    control.stop(store, name)
    pages.remove(store, removal.pages, "removed")
    entries = deletion.withdraw_entries(store, site, removal.feeds, removal.pages)
    indexer.catch_up(store)
    deletion.delete(store, removal.pages, removal.links, entries, [feed["_id"] for feed in removal.feeds])
    own_rules = sites.get_rules(store, [name]).get(name, {})
    made = {"approved": removal.coverage.get("approves"), "render": removal.coverage.get("renders")}
    if ending := [rule for rule in made if made[rule] and own_rules.get(rule)]:
        sites.set_rules(store, name, dict.fromkeys(ending))
    control.resume_feeds(store, [name])  # Those that stay belong to something else too.
    coverages.delete(store, name)
    coverages.forget_surveys(store, [site])
    coverages.forget_sitemaps(store, [site])
    sites.recount_pages(store, [site])
    tracks.reassign(store, [site])
    changes.touch_sites(store, sites.members(store, site))  # What stays has lost an approval and a collection.
    return Change("site_removed", name, fields={"removed": len(removal.pages)})
