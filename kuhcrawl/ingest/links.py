"""Stores links with their scores, and what became of each when it was visited."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.links import LinkRecord, LinkText
from kuhcrawl.policy import score
from kuhcrawl.store import Store, changes, dependents, links, sites
from kuhcrawl.visit import Link, Visit

MAX_LINKING_SITES = 32  # A link remembers so many. The count of the sites that link to a site has no cap.
_LASTING_REFUSALS = ("robots", "private_address", "not_a_profile", "own_site", "set_aside")
_BATCH = 2000


def add(store: Store, links: Sequence[Link]) -> None:
    """Store links, and set `is_new` on those that were unknown."""
    for start in range(0, len(links), _BATCH):
        _add(store, links[start : start + _BATCH])


def add_seeds(store: Store, links: Sequence[Link]) -> None:
    """Store links, and put them before all other unvisited links."""
    for start in range(0, len(links), _BATCH):
        _add_seeds(store, links[start : start + _BATCH])


def repair_replayed(store: Store, found: Sequence[Link], run_started: datetime) -> None:
    """For the links of a page that a run stores a second time, after a crash.

    Those that the first attempt has stored are still new, and it may have died before it counted their votes.
    """
    for start in range(0, len(found), _BATCH):
        batch = {link.key: link for link in found[start : start + _BATCH]}
        for key, record in links.find(store, batch, ["found_on", "found_at"]).items():
            if record.get("found_on") == batch[key].found_on and record["found_at"] >= run_started:
                batch[key].is_new = True
    sites.recount_linking_sites(store, {link.site for link in found if link.vote and not link.refusal})


def record_outcomes(store: Store, visits: Sequence[Visit]) -> None:
    """Note what became of each URL. One that could not be asked for this time keeps its state."""
    outcomes = []
    for visit in visits:
        first = LinkRecord(_id=visit.key, url=visit.url, site=urls.site(visit.url))
        first["score"] = score.link_score(visit.url, 0, store.config)
        fields: Document = {"status": visit.status, "reason": visit.error, "visited_at": visit.fetched_at}
        if visit.asked:
            redirected = bool(visit.task.origin) and urls.key(visit.task.origin) != visit.key
            fields |= {"state": "fetched", "redirect": visit.redirect, "free": redirected}
        elif visit.error in _LASTING_REFUSALS:
            fields["state"] = "refused"
        else:
            first["state"] = "new"
        outcomes.append((first, fields))
    links.set_outcomes(store, outcomes)
    changes.touch_keys(store, [visit.key for visit in visits if visit.status == 410 and not visit.state])
    dependents.record_moves(store, dict(filter(None, map(_move, visits))))


def _move(visit: Visit) -> tuple[str, str] | None:
    """The old and the new key of a page that has moved for good. Sites lead from deleted pages to their front page."""
    if not (visit.redirect and visit.has_moved):
        return None
    target = urls.key(visit.redirect)
    is_deleted = not target.partition("/")[2] and visit.key.partition("/")[2]
    return None if is_deleted or target == visit.key else (visit.key, target)


def _add(store: Store, found: Sequence[Link]) -> None:
    known = links.find(store, {link.key for link in found}, ["linked_from", "state", "url"])
    fresh: dict[str, LinkRecord] = {}
    votes = []
    best_scores: dict[str, float] = {}
    found_at = now()
    for link in found:
        record = known.get(link.key) or fresh.get(link.key)
        if record is None:
            record = fresh[link.key] = _record(link)
            record["found_at"] = found_at
            link.is_new = True
        voter = _take_vote(record, link)
        if not (voter or link.is_new):
            continue
        points = score.link_score(record["url"], len(record.get("linked_from", ())), store.config)
        record["score"] = points
        if voter and link.key in known:
            votes.append((link.key, voter, points))
        if record["state"] == "new":
            best_scores[link.site] = max(points, best_scores.get(link.site, points))

    pairs = {(link.site, link.vote) for link in found if link.vote and not link.refusal}
    sites.add_counts(store, "linked_by", Counter(links.add_site_links(store, pairs)))
    # Priorities come first: were the links stored just before a crash, nothing would raise them afterwards.
    _raise_priorities(store, best_scores)
    links.insert(store, fresh.values())
    links.add_votes(store, votes)


def _add_seeds(store: Store, seeds: Sequence[Link]) -> None:
    _add(store, seeds)
    links.put_first(store, [link.key for link in seeds])
    _raise_priorities(store, {link.site: score.SEED_SCORE for link in seeds})


def _record(link: Link) -> LinkRecord:
    record = LinkRecord(_id=link.key, url=link.url, site=link.site, found_on=link.found_on, state="new")
    if link.refusal:
        record |= LinkRecord(state="refused", reason=link.refusal)
    if link.chain:
        record["chain"] = link.chain
    if link.text and link.vote and link.found_on:
        record["foreign_texts"] = [LinkText(site=link.vote, page=urls.key(link.found_on), text=link.text)]
    elif link.text:
        record["texts"] = [link.text]
    return record


def _take_vote(record: LinkRecord, link: Link) -> str | None:
    """Add the linking site to the record and return it, unless it does not count or has counted before."""
    voters = record.get("linked_from", [])
    if not link.vote or link.vote in voters or len(voters) >= MAX_LINKING_SITES:
        return None
    record["linked_from"] = [*voters, link.vote]
    return link.vote


def _raise_priorities(store: Store, best_scores: dict[str, float]) -> None:
    known = sites.get(store, best_scores, ["promise", "linked_by", "preference", "spent"])
    raised = {}
    for name, points in best_scores.items():
        site = known.get(name, {})
        priority = points + score.site_bonus(site, site.get("spent", 0))
        if "promise" not in site or priority > site["promise"]:
            raised[name] = priority
    links.raise_priorities(store, raised)
