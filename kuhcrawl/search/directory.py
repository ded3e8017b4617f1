"""The feeds and profiles that the site lists. They have no search documents, so each is judged when it is shown."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.model.sites import ProfileRecord
from kuhcrawl.search import children, standing
from kuhcrawl.search.audience import Audience
from kuhcrawl.store import Store, facts, sites
from kuhcrawl.store import feeds as stored_feeds
from kuhcrawl.store.feeds import FeedSelection

FIRST_BATCH = 4
LARGEST_BATCH = 256


def feeds(store: Store, audience: Audience, selection: FeedSelection, after: str = "") -> Iterator[FeedRecord]:
    """Those of the selected feeds that the audience may see."""
    audience, listed = audience.for_unreviewed(), children.word_filter(store)
    candidates = iter(stored_feeds.directory(store, _worth_judging(store, audience, selection), after))
    size = FIRST_BATCH
    while batch := list(islice(candidates, size)):
        for feed, known in zip(batch, facts.of_feeds(store, batch), strict=True):
            if standing.standing(known, listed).is_shown_to(audience):
                yield feed
        size = min(4 * size, LARGEST_BATCH)


def languages(store: Store, audience: Audience, categories: list[str]) -> list[str]:
    """The languages in which the audience finds a feed."""
    selection = FeedSelection(None, list(audience.languages) or None, categories)
    selection = _worth_judging(store, audience.for_unreviewed(), selection)
    found = stored_feeds.directory_languages(store, selection)
    return [language for language in found if any(feeds(store, audience, replace(selection, languages=[language])))]


def profiles(store: Store, audience: Audience, site: str) -> list[ProfileRecord]:
    """A site's profiles hang on its front page. One that is itself banned is left out."""
    named = sites.get(store, [site]).get(site, {}).get("profiles", [])
    front = urls.key(f"http://{site}/")
    judged = standing.of_keys(store, [front, *(urls.key(profile["url"]) for profile in named)])
    if judged[front].is_removed or not judged[front].limits <= audience.for_unreviewed().allowed_limits:
        return []
    return [profile for profile in named if not judged[urls.key(profile["url"])].is_banned]


def _worth_judging(store: Store, audience: Audience, selection: FeedSelection) -> FeedSelection:
    """A curated engine need not go through a million feeds to find those of its few sites."""
    if audience.approved_only and selection.sites is None:
        return replace(selection, sites=stored_feeds.approved_sites(store))
    return selection
