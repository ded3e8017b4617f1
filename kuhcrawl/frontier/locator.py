"""Which server a URL is on. All workers share the answer, so a host with several addresses stays on one."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.clock import now
from kuhcrawl.net.addresses import HostsFile, Proxies, is_private, literal, look_up
from kuhcrawl.store import Store, hosts

KEEP = timedelta(hours=1)
KEEP_FAILURE = timedelta(minutes=1)


class Locator:
    def __init__(self, store: Store) -> None:
        self._store, self._proxies = store, Proxies()
        self.hosts_file = HostsFile(store.config.hosts_file)
        self._known: Recent[str, tuple[str | None, datetime]] = Recent(10_000)
        self._fail_overs: Recent[str, int] = Recent(10_000)
        self._pending: dict[str, Future[str | None]] = {}
        self._threads = ThreadPoolExecutor(32, "dns")

    def server(self, url: str) -> str | None:
        """The address; behind a proxy, the host name; None if there is none. Waits for DNS."""
        return self._at_hand(url) or self._resolve(urls.host(url))

    def servers(self, addresses: Iterable[str]) -> dict[str, str | None]:
        """The server of each URL, without those whose name is slow to resolve: ask for them again later."""
        found: dict[str, str | None] = {url: self._at_hand(url) for url in addresses}
        names = {url: urls.host(url) for url, server in found.items() if server is None}
        asked = {name: self._threads.submit(self._resolve, name) for name in set(names.values()) - set(self._pending)}
        wait(asked.values(), timeout=0.1)
        asked |= self._pending
        self._pending = {name: future for name, future in asked.items() if not future.done()}
        for url, name in names.items():
            if name in self._pending:
                del found[url]
            else:
                found[url] = asked[name].result()
        return found

    def fail_over(self, url: str, dead: str) -> bool:
        """Move the URL's host from a dead address to its next. False if each has had its try. Waits for DNS."""
        name = urls.host(url)
        listed = self.hosts_file.get_all(name)
        found = listed or [address for address in look_up(name) if is_private(dead) or not is_private(address)]
        addresses = list(dict.fromkeys(found))
        if literal(name) or not set(addresses) - {dead}:
            return False
        place = addresses.index(dead) if dead in addresses else -1
        address = addresses[(place + 1) % len(addresses)]
        self._known[name] = (address, now() + KEEP)
        if not listed:
            hosts.set_address(self._store, name, address)
        count = self._fail_overs[name] = (self._fail_overs.get(name) or 0) + 1
        return count % len({dead, *addresses}) != 0

    def replacement(self, url: str, server: str) -> str | None:
        """The address that the URL's host has failed over to, if that is not `server`."""
        current = self._at_hand(url) if self._fail_overs.get(urls.host(url)) else None
        return None if current == server else current

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _at_hand(self, url: str) -> str | None:
        name = urls.host(url)
        if self._proxies.get(url):
            return literal(name) or name
        known = self._known.get(name)
        remembered = known[0] if known and known[1] > now() else None
        return literal(name) or remembered or self.hosts_file.get(name)

    def _resolve(self, name: str) -> str | None:
        if (known := self._known.get(name)) and known[1] > now():
            return known[0]
        saved = hosts.get_host(self._store, name)
        address = saved["address"] if saved else None
        if not saved or saved["resolved_at"] < now() - KEEP:
            found = look_up(name)
            address = address if address in found else next(iter(found), None)
            if address:
                hosts.set_address(self._store, name, address)
        self._known[name] = (address, now() + (KEEP if address else KEEP_FAILURE))
        return address
