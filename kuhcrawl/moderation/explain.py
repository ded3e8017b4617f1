"""Why a URL is, or is not, in the results."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.extract.feed.entry import MAX_TEXT
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.moderation.results import meant_page
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.policy import coverage
from kuhcrawl.policy.quoting import limits_quoting
from kuhcrawl.policy.reasons import describe
from kuhcrawl.policy.results import covering
from kuhcrawl.search import children, editorial, query
from kuhcrawl.search.audience import HELD, PRIVATE, UNAPPROVED, Audience
from kuhcrawl.search.standing import Standing, standing
from kuhcrawl.store import Store, coverages, facts, listings, results, revisits, sites
from kuhcrawl.urls import rules

SENTENCES = {
    "in_results": "It is in the results.",
    "not_in_results": "It is not in the results.",
    "copy_in_results": "It is a copy of another result, and is found by a search in its own folder or collection.",
    "pinned_link": "It is shown as a pinned link, and only for the searches that it is pinned to.",
    "spelling": "It is known under this address: {url}",
    "alias": "Its host is crawled as another: {url}",
    "blocked": "Its site {site} is blocked. `kuhcrawl site unblock {site}` lifts that.",
    "unapproved": "Only approved sites are shown, and {site} is not one. `kuhcrawl site approve {site}` admits it.",
    "unknown": "No crawled page links to it.",
    "found": "It was found on {found_on} on {date}.",
    "given": "It was given as a seed, or reached through a feed or a redirect.",
    "refused": "It is not fetched, because {why}.",
    "unvisited": "It is not fetched yet. Only discovery would take it up (score {score}).",
    "next_round": "It is not fetched yet. The next round does that.",
    "threshold": "It is not fetched yet, since its coverage has reached its threshold. `kuhcrawl site list` says more.",
    "covered": "It belongs to the coverage {scope}, whose next round is on {date}.",
    "stopped": "It belongs to the coverage {scope}, which is stopped.",
    "left_out": "It lies in the coverage {scope}, whose settings leave it out.",
    "uncovered": "No coverage reaches it. `kuhcrawl site add {url}` adds one.",
    "fetched": "It was fetched on {date}, with status {status}.",
    "failed": "The last try, on {date}, failed: {why}.",
    "redirect": "It redirects to {url}",
    "live": "Its page is stored as {title!r}.",
    "duplicate": "Its page repeats {url}, which goes first wherever a search may show it.",
    "gone": "Its page was removed: {why}.",
    "noindex": "Its page asks not to be indexed.",
    "spam": "Its page counts as spam: {why}. `kuhcrawl spam clear {url}` overrules that.",
    "spam_site": "Its site counts as spam: {why}. `kuhcrawl spam forget {site}` withdraws that.",
    "wall": "What came is no result: {why}. If it is the real page, `kuhcrawl spam clear {url}` shows it.",
    "expired": "Its page has asked not to be shown after {date}.",
    "quoting": "Its page limits what a result may quote from it.",
    "cut": "Its page is too long to be read whole, so its end cannot be searched.",
    "kept": "Its stored page is kept, until {until} at most. Since {date} something else comes in its place: {why}.",
    "site_outage": "Its site has been out of order since {date}: {why}. Pages that are kept meanwhile: {pages:,}.",
    "next_visit": "The next visit is due on {date}.",
    "waiting": "Its latest change has not reached the index yet.",
    "feed": "It is a feed, in the state {state}. Feeds are not results; their entries are.",
    "entry": "It is an entry ({state}) of the feed {feeds}.",
    "excluded": "An exclude pattern of its site keeps it out. `kuhcrawl site show {site}` shows the patterns.",
    "hidden": "Editors have hidden {rule}. `kuhcrawl result unhide '{rule}'` shows it again.",
    "corrected": "Editors have corrected it. `kuhcrawl result list` shows how.",
    "boosted": "Editors have its score multiplied by {factor:g}, by a rule for {rule}.",
    "pinned": "It is pinned to the search {query!r}.",
    "min_age": "It is meant for ages from {age}, so a search for a younger age leaves it out.",
    "held_changed": "It is held back from children: {page} has a new subject. See `kuhcrawl children held`.",
    "held_label": "It is held back from children, since its publisher labels it for adults.",
    "held_editor": "It is held back from children, since an editor has called it unsuitable or for adults.",
    "held_words": "It is held back from children for these words: {words}. `kuhcrawl children allow {url}` shows it.",
    "private": "It was fetched with a login, so visitors do not see it. `kuhcrawl site set {site} --public` opens it.",
    "closed_language": "It is in none of the languages that KUHCRAWL_LANGUAGES opens to searchers.",
    "part": "It is a part of {url}, and shares that page's fate.",
    "part_removed": "That page is kept out of the results.",
    "arriving": "It is in a delivery from {source} that waits. `kuhcrawl source approve {source}` publishes that.",
    "leaving": "A delivery from {source} that waits for review would remove it.",
    "listing": "The partner {source} lists it ({state}).",
}


@dataclass(frozen=True)
class Finding:
    code: str  # A key of SENTENCES.
    values: dict[str, object]  # They fill the sentence. With `why` comes its `reason`, a key of `policy.reasons`.
    sentence: str


def explain(store: Store, typed: str) -> list[Finding]:
    """The verdict first, then the story in order. The verdict is that for a user who is signed in."""
    url = meant_page(store, urls.parse_typed(typed), typed.strip())
    key = urls.key(url, keep_fragment=True)
    rulebook = Rulebook(store, HostsFile(""))
    known = facts.about(store, key)
    audience = Audience.of(store.config, signed_in=True)
    document = editorial.indexed(store, key) if query.lookup(store, url, signed_in=True) else None
    is_shown = document and audience.best_copy(()).admits(document)
    findings = [_finding("in_results" if is_shown else "copy_in_results" if document else "not_in_results")]
    if not document and _is_pinned_link(store, key, audience):
        findings = [_finding("pinned_link")]
    if urls.key(url) != urls.key(urls.parse_typed(typed)):
        findings.append(_finding("spelling", url=url))
    if rulebook.fold(url) != url:
        findings.append(_finding("alias", url=rulebook.fold(url)))
    [judged] = facts.for_standing(store, [key])
    judged.link.setdefault("url", url)
    found = standing(judged, children.word_filter(store))
    findings += [*_standing(store, judged, found, audience), *_decisions(store, judged)]
    if document and document["age"]:
        findings.append(_finding("min_age", age=document["age"]))
    delivered = list(_waiting_deliveries(store, urls.key(url), known["listings"]))
    owner = coverages.around(store, [key]).owner(key)
    patterns = rules.Patterns(store.config.tlds, store.config.include, store.config.exclude)
    unwanted = coverage.refusal(owner, url, store.config) if owner else patterns.refusal(url)
    refusal = rules.refusal(url) or rulebook.refusal(url) or unwanted
    findings.append(_coverage(owner, url, is_left_out=bool(unwanted)))
    if known["link"]:
        findings += _link(known["link"], refusal, Holdings(store, rulebook, owner) if owner else None)
    elif not any(known.values()) and not delivered:
        findings.append(_finding("refused", reason=refusal) if refusal else _finding("unknown", url=url))
    return [*findings, *_content(known), *_outages(store, url), *delivered]


def _is_pinned_link(store: Store, key: str, audience: Audience) -> bool:
    shown = (editorial.pinned_document(store, pin, None) for pin in results.pins_of_key(store, key))
    return any(document and audience.admits(document) for document in shown)


def _coverage(owner: CoverageRecord | None, url: str, *, is_left_out: bool) -> Finding:
    if owner is None:
        return _finding("uncovered", url=url)
    if is_left_out or not owner["next_round"]:
        return _finding("left_out" if is_left_out else "stopped", scope=owner["_id"])
    return _finding("covered", scope=owner["_id"], date=_day(owner["next_round"]))


def _standing(store: Store, judged: facts.Facts, found: Standing, audience: Audience) -> Iterator[Finding]:
    """What keeps it from all searchers, or from some."""
    scope = sites.rules(store, [judged.key]).scope_of
    if judged.parent:
        yield _finding("part", url=judged.parent.url)
    if found.out == "blocked":
        yield _finding("blocked", site=scope("blocked", judged.key))
    elif found.out == "excluded":
        yield _finding("excluded", site=scope("exclude", judged.key))
    elif found.out == "spam" and judged.is_on_spam_site:
        yield _finding("spam_site", site=urls.site(judged.url), reason="editor")
    elif found.is_removed and judged.parent and found.crawled:
        yield _finding("part_removed")
    elif found.out == "gone" and not judged.page:
        yield _finding("gone", reason="http_410")
    refused = found.limits - audience.allowed_limits
    if UNAPPROVED in refused:
        yield _finding("unapproved", site=scope("approved", judged.key) or urls.Scope.parse(judged.url).name)
    if HELD in refused:
        yield _finding(
            f"held_{found.held}", url=judged.url, page=judged.changed_front or judged.key, words=", ".join(found.words)
        )
    if found.crawled and not judged.listings and not found.is_in_language_of(audience):
        yield _finding("closed_language")
    if PRIVATE in found.limits:
        yield _finding("private", site=urls.site(judged.url))


def _decisions(store: Store, judged: facts.Facts) -> Iterator[Finding]:
    """The editors' rules and pins that hold for it."""
    keys = [judged.key, *judged.former_keys]
    for rule in covering(results.concerning(store, keys), keys):
        if rule.get("hidden"):
            yield _finding("hidden", rule=rule["_id"], reach=rule["reach"])
        if "edits" in rule:
            yield _finding("corrected")
        if "boost" in rule:
            yield _finding("boosted", rule=rule["_id"], factor=rule["boost"])
    for pin in results.pins_of_key(store, *keys):
        yield _finding("pinned", query=pin["query"])


def _waiting_deliveries(store: Store, key: str, published: list[ListingRecord]) -> Iterator[Finding]:
    arriving, going = listings.waiting_changes(store)
    sources = {listing["source"] for listing in arriving if listing["key"] == key}
    for source in sorted(sources):
        yield _finding("arriving", source=source)
    for source in sorted({listing["source"] for listing in published if listing["_id"] in going} - sources):
        yield _finding("leaving", source=source)


def _link(link: LinkRecord, refusal: str | None, holdings: Holdings | None) -> Iterator[Finding]:
    found_on = link.get("found_on")
    yield _finding("found", found_on=found_on, date=_day(link["found_at"])) if found_on else _finding("given")
    if link["state"] != "refused" and "visited_at" in link and "reason" in link:
        yield _finding("failed", date=_day(link["visited_at"]), reason=link["reason"])
    elif link["state"] == "fetched":
        yield _finding("fetched", date=_day(link["visited_at"]), status=link.get("status"))
    elif reason := link.get("reason") or refusal:
        yield _finding("refused", reason=reason)
    elif holdings and any(holdings.missing([link])):
        yield _finding("next_round" if holdings.room else "threshold")
    else:
        yield _finding("unvisited", score=link["score"])
    if "redirect" in link:
        yield _finding("redirect", url=link["redirect"])


def _content(known: facts.Known) -> Iterator[Finding]:
    if page := known["page"]:
        yield _page_state(page)
        if page["state"] == "live" and limits_quoting(page.get("restrictions")):
            yield _finding("quoting")
        if page.get("cut"):
            yield _finding("cut")
        if page.get("next_visit"):
            yield _finding("next_visit", date=_day(page["next_visit"]))
        if page.get("dirty"):
            yield _finding("waiting")
    if known["feed"]:
        yield _finding("feed", state=known["feed"]["state"])
    for entry in known["entries"]:
        yield _finding("entry", state=entry["state"], feeds=", ".join(entry["feeds"]))
        if entry.get("length", 0) >= MAX_TEXT and not page:
            yield _finding("cut")
    for listing in known["listings"]:
        yield _finding("listing", source=listing["source"], state=listing["state"])


def _page_state(page: PageRecord) -> Finding:
    reason = page.get("reason") or ""
    if reason == "unavailable_after":
        return _finding("expired", date=_day(page["restrictions"]["unavailable_after"]))
    return _finding(page["state"], title=page.get("title"), url=page.get("duplicate_of") or page["url"], reason=reason)


def _outages(store: Store, url: str) -> Iterator[Finding]:
    """Whether the page, or others of its site, are kept although the site answers with something else."""
    key = urls.key(url)
    answer = revisits.find_bad_answers(store, [key]).get(key)
    if answer and answer["kept"]:
        until = answer["since"] + timedelta(days=store.config.grace_days)
        yield _finding("kept", date=_day(answer["since"]), until=_day(until), reason=answer["reason"])
    for outage in revisits.outages(store, urls.site(url)):
        if outage["pages"] > 1:
            yield _finding("site_outage", date=_day(outage["since"]), pages=outage["pages"], reason=outage["reason"])


def _finding(code: str, **values: object) -> Finding:
    if "reason" in values:
        values["why"] = describe(str(values["reason"]))
    return Finding(code, values, SENTENCES[code].format(**values))


def _day(moment: object) -> str:
    return f"{moment:%Y-%m-%d}"
