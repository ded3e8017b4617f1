"""What operators have decided, as a worker remembers it: blocks, aliases, delays, patterns, logins, private hosts."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.clock import now
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.model.sites import SiteRules
from kuhcrawl.net.addresses import HostsFile, is_private
from kuhcrawl.policy import pace
from kuhcrawl.store import Store, hosts, sites
from kuhcrawl.urls import rules, scopes
from kuhcrawl.urls.keys import authority

CLOCK_SKEW = timedelta(seconds=30)


class Rulebook:
    """`load` and `refresh` read MongoDB. So does any other method for a site that is not loaded."""

    def __init__(self, store: Store, hosts_file: HostsFile, seeds: Iterable[str] = ()) -> None:
        self._store, self._hosts_file = store, hosts_file
        self._seed_hosts = {urls.keys.bare(urls.host(seed)) for seed in seeds}
        self._own = authority(store.config.public_url + "/") if store.config.public_url else None
        self._sites: Recent[str, dict[str, SiteRules]] = Recent(10_000)
        self._aliases: Recent[str, str] = Recent(10_000)
        self._trusted: Recent[str, bool] = Recent(1000)
        self._refreshed = now()
        self._noticed: set[tuple[str, datetime]] = set()

    @cached_property
    def logins(self) -> Logins:
        return Logins(self._store)

    def load(self, addresses: Iterable[str]) -> None:
        """Read the rules for these URLs in two queries."""
        by_origin = {(urls.origin(url), urls.site(url)): url for url in addresses}
        if names := {name for url in by_origin.values() if self._aliases.get(name := authority(url)) is None}:
            found = sites.alias_targets(self._store, names | {name.partition(":")[0] for name in names})
            for name in names:
                host, colon, port = name.partition(":")  # An alias without a port holds for every port.
                self._aliases[name] = found.get(name) or (found[host] + colon + port if host in found else "")
        wanted = {name for url in by_origin.values() for name in _owners(url)}
        missing = {name for name in wanted if self._sites.get(name) is None}
        for name, by_scope in sites.rules_by_site(self._store, missing).items():
            self._sites[name] = by_scope

    def is_loaded(self, url: str, server: str) -> bool:
        return (
            all(self._sites.get(name) is not None for name in _owners(url))
            and self._aliases.get(authority(url)) is not None
            and (self._is_open(url, server) or self._trusted.get(authority(url)) is not None)
        )

    def refresh(self) -> None:
        """Forget the rules that have changed."""
        since, moment = self._refreshed - CLOCK_SKEW, now()
        changes = {(site["_id"], site["changed_at"]): site for site in sites.changed_since(self._store, since)}
        for site in (changes[change] for change in changes.keys() - self._noticed):
            self._sites.forget(site.get("within") or site["_id"])
            if "aliases" in site:
                self._aliases = Recent(10_000)
        self._refreshed, self._noticed = moment, set(changes)

    def at(self, url: str) -> SiteRules:
        """The rules that hold for a URL."""
        found = self._rules(url)
        return found.at(urls.key(url)) if found.by_scope else {}

    def site(self, name: str) -> SiteRules:
        """The rules that hold for a site, or another scope, as a whole."""
        return self._rules(f"http://{name}/").at(name)

    def narrower_thresholds(self, site: str) -> dict[str, int]:
        """Those of the scopes inside a site, by name."""
        found = self._rules(f"http://{site}/").by_scope.items()
        return {name: own["threshold"] for name, own in found if "threshold" in own and name not in scopes.owners(site)}

    def _rules(self, url: str) -> scopes.Rules:
        found: dict[str, SiteRules] = {}
        for name in _owners(url):
            by_scope = self._sites.get(name)
            if by_scope is None:
                by_scope = self._sites[name] = sites.rules_by_site(self._store, [name])[name]
            found |= by_scope
        return scopes.Rules(found)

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
        wanted = self.at(url).get("delay", usual)
        return min(wanted, max(usual, pace.SHARED_DELAY_SECONDS))

    def own_delays(self, url: str, crawl_delay: float) -> dict[str, float]:
        """The longer delays that hold only for the URL's origin, site or platform, by the name of each.

        An operator who has set a delay within the site itself overrules a Crawl-delay that no run could wait for.
        """
        site, origin = urls.site(url), urls.origin(url)
        delays = {origin: crawl_delay}
        if (wanted := self.at(url).get("delay")) is not None:
            scope = urls.Scope(self._rules(url).scope_of("delay", urls.key(url)) or site)
            if scope.site == site and crawl_delay > pace.PATIENCE_SECONDS:
                delays[origin] = 0
            clock = scope.name if scope.kind in ("site", "platform") else origin
            delays[clock] = max(wanted, delays.get(clock, 0))
        shared = self.delay(url)
        return {name: seconds for name, seconds in delays.items() if seconds > shared}

    def refusal(self, url: str, *, patterns: bool = True) -> str | None:
        """Why the operator does not want this URL fetched."""
        name = authority(url)
        if self._own and (name == self._own or name[2:] == f".{self._own}"):
            return "own_site"
        site = self.at(url)
        if site.get("blocked"):
            return "blocked"
        if patterns and ("include" in site or "exclude" in site):
            return rules.Patterns((), site.get("include", ()), site.get("exclude", ())).refusal(url)
        return None

    def exclusion(self, url: str) -> str | None:
        """Unlike `include`, which chooses pages, the exclusions hold for feeds, pictures and every other fetch too."""
        patterns = (*self._store.config.exclude, *self.at(url).get("exclude", ()))
        return "excluded" if rules.matches(patterns, url) else None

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


def _owners(url: str) -> list[str]:
    return scopes.owners(url.partition("://")[2])
