"""Ties sites to their profiles on other platforms."""

from collections import defaultdict
from collections.abc import Sequence

from kuhcrawl import urls
from kuhcrawl.cache import Seen
from kuhcrawl.model.extracted import FeedLink, Page
from kuhcrawl.model.sites import ProfilePage, ProfileRecord
from kuhcrawl.store import Store, sites
from kuhcrawl.urls.sites import is_social, profile
from kuhcrawl.visit import Visit


def prepare(url: str, page: Page, *, skip_lone: bool) -> None:
    """Give a profile's page the feed that its platform does not announce, or keep a lone profile out."""
    if found := profile(url):
        if found.feed and not page.feeds:
            page.feeds.append(FeedLink(found.feed, page.title))
            page.declared_feeds.append(found.feed)
        if skip_lone and not _sites_named(url, page):
            page.noindex, page.feeds = True, []


def record(store: Store, visits: Sequence[Visit], seen: Seen) -> None:
    """Store the profiles that these pages name, and what those among them that are profiles say in return."""
    pages = [(visit.url, visit.page) for visit in visits if visit.page and visit.state not in ("spam", "wall")]
    _add_named_profiles(store, pages, seen)
    claimed = sites.claimed_profiles(store, [_key(url) for url, _ in pages])
    for url, page in pages:
        if _key(url) in claimed or profile(url):
            feed = page.feeds[0].url if page.feeds else None
            sites.confirm_profile(store, _key(url), _sites_named(url, page), feed)


def _add_named_profiles(store: Store, pages: list[tuple[str, Page]], seen: Seen) -> None:
    named = []
    for url, page in pages:
        site = urls.site(url)
        unseen = [link for link in _profile_links(url, page) if ("profile", site, link) not in seen]
        named += [(site, link) for link in unseen if urls.site(link) != site]
    already_read = sites.profile_pages(store, [_key(link) for _, link in named])
    found: defaultdict[str, list[ProfileRecord]] = defaultdict(list)
    for site, link in named:
        said = already_read.get(_key(link)) or ProfilePage(names=[], feed=None)
        social = profile(link)
        feed = said["feed"] or (social.feed if social else None)
        found[site].append(ProfileRecord(url=link, key=_key(link), feed=feed, links_back=site in said["names"]))
    sites.add_profiles(store, found)
    seen.update(("profile", site, link) for site, link in named)


def _profile_links(url: str, page: Page) -> list[str]:
    """Articles link to other people's profiles, so a plain link counts only on a front page."""
    if is_social(url):
        return []
    is_front_page = urls.key(url).partition("/")[2] == ""
    if not is_front_page:
        return page.profiles
    return page.profiles + [link for link in page.links if (found := profile(link)) and found.is_home]


def _sites_named(url: str, page: Page) -> list[str]:
    return sorted({urls.site(link) for link in page.profiles + page.links if not is_social(link)} - {urls.site(url)})


def _key(url: str) -> str:
    found = profile(url)
    return found.site if found else urls.key(url)
