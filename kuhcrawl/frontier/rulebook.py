"""What operators have decided, as a worker remembers it: blocks, aliases, delays, patterns, allowed private hosts."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.clock import now
from kuhcrawl.model.sites import SiteRules
from kuhcrawl.net.addresses import HostsFile, is_private
from kuhcrawl.policy import pace
from kuhcrawl.store import Store, hosts, sites
from kuhcrawl.urls import rules
from kuhcrawl.urls.keys import authority

CLOCK_SKEW = timedelta(seconds=30)


class Rulebook:
    """`load` and `refresh` read MongoDB. So does any other method for a site that is not loaded."""

    def __init__(self, store: Store, hosts_file: HostsFile, seeds: Iterable[str] = ()) -> None:
        self._store, self._hosts_file = store, hosts_file
        self._seed_hosts = {urls.keys.bare(urls.host(seed)) for seed in seeds}
        self._own = authority(store.config.public_url + "/") if store.config.public_url else None
        self._sites: Recent[str, SiteRules] = Recent(10_000)
        self._aliases: Recent[str, str] = Recent(10_000)
        self._trusted: Recent[str, bool] = Recent(1000)
        self._refreshed = now()
        self._noticed: set[tuple[str, datetime]] = set()

    def load(self, addresses: Iterable[str]) -> None:
        """Read the rules for these URLs in two queries."""
        by_origin = {(urls.origin(url), urls.site(url)): url for url in addresses}
        if names := {name for url in by_origin.values() if self._aliases.get(name := authority(url)) is None}:
            found = sites.alias_targets(self._store, names | {name.partition(":")[0] for name in names})
            for name in names:
                host, colon, port = name.partition(":")  # An alias without a port holds for every port.
                self._aliases[name] = found.get(name) or (found[host] + colon + port if host in found else "")
        wanted = {name for _, site in by_origin for name in (site, urls.sites.platform(site)) if name}
        if missing := {name for name in wanted if self._sites.get(name) is None}:
            saved = sites.get_rules(self._store, missing)
            for name in missing:
                self._sites[name] = saved.get(name, {})

    def is_loaded(self, url: str, server: str) -> bool:
        return (
            self._sites.get(urls.site(url)) is not None
            and self._aliases.get(authority(url)) is not None
            and (self._is_open(url, server) or self._trusted.get(authority(url)) is not None)
        )

    def refresh(self) -> None:
        """Forget the rules that have changed."""
        since, moment = self._refreshed - CLOCK_SKEW, now()
        changes = {(site["_id"], site["changed_at"]): site for site in sites.changed_since(self._store, since)}
        for site in (changes[change] for change in changes.keys() - self._noticed):
            self._sites.forget(site["_id"])
            if "aliases" in site:
                self._aliases = Recent(10_000)
        self._refreshed, self._noticed = moment, set(changes)

    def site(self, name: str) -> SiteRules:
        """A site's rules, over those of its platform."""
        found = self._own_rules(name)
        platform = urls.sites.platform(name)
        if platform is None or platform == name:
            return found
        above = self._own_rules(platform)
        merged = above | found
        if above.get("blocked"):
            merged["blocked"] = True
        return merged

    def _own_rules(self, name: str) -> SiteRules:
        found = self._sites.get(name)
        if found is None:
            found = self._sites[name] = sites.get_rules(self._store, [name]).get(name, {})
        return found

    def fold(self, url: str) -> str:
        """The URL on the host that its own is an alias of."""
        target = self._aliases.get(authority(url))
        if target is None:
            self.load([url])
            target = self._aliases.get(authority(url))
        return f"{url.partition(':')[0]}://{target}{url[len(urls.origin(url)) :]}" if target else url

    def delay(self, url: str) -> float:
        """The seconds that the whole server rests after a request for this URL."""
        usual = self._store.config.delay
        wanted = self.site(urls.site(url)).get("delay", usual)
        return min(wanted, max(usual, pace.SHARED_DELAY_SECONDS))

    def own_delays(self, url: str, crawl_delay: float) -> dict[str, float]:
        """The longer delays that hold only for the URL's origin, site or platform, by the name of each.

        An operator who has set a delay for the site itself overrules a Crawl-delay that no run could wait for.
        """
        site = urls.site(url)
        is_own = "delay" in self._own_rules(site)
        delays = {urls.origin(url): 0 if is_own and crawl_delay > pace.PATIENCE_SECONDS else crawl_delay}
        owner = site if is_own else urls.sites.platform(site) or site
        delays[owner] = self.site(site).get("delay", 0)
        shared = self.delay(url)
        return {name: seconds for name, seconds in delays.items() if seconds > shared}

    def refusal(self, url: str, *, patterns: bool = True) -> str | None:
        """Why the operator does not want this URL fetched."""
        name = authority(url)
        if self._own and (name == self._own or name[2:] == f".{self._own}"):
            return "own_site"
        site = self.site(urls.site(url))
        if site.get("blocked"):
            return "blocked"
        if patterns and ("include" in site or "exclude" in site):
            return rules.Patterns((), site.get("include", ()), site.get("exclude", ())).refusal(url)
        return None

    def address_refusal(self, url: str, server: str) -> str | None:
        if self._is_open(url, server):
            return None
        trusted = self._trusted.get(authority(url))
        if trusted is None:
            trusted = self._trusted[authority(url)] = hosts.is_trusted(self._store, authority(url))
        return None if trusted else "private_address"

    def _is_open(self, url: str, server: str) -> bool:
        if self._store.config.allow_private or not is_private(server):
            return True
        name = urls.host(url)
        return urls.keys.bare(name) in self._seed_hosts or self._hosts_file.get(name) is not None
