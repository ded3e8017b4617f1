"""Logins for sites: headers that are sent to one origin and to no other, and never to a stranger's address there."""

import math
import re
import time
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import unquote

from ada_url import URL

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.store import Store, hosts

_HEADER = re.compile(r"([A-Za-z0-9_-]+):[ \t]*([ -~]{1,8000})")
_SET_BY_CLIENT = ("Host", "Content-Length", "Transfer-Encoding", "Connection")
WRITE_SECONDS = 120  # What was fetched with a login is stored within this time.


class Logins:
    """All logins, as a worker remembers them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._headers: dict[str, dict[str, str]] = {}
        self._hosts: set[str] = set()
        self._removed_at: dict[str, float] = {}
        self.refresh()

    def refresh(self) -> None:
        current = {login["_id"]: login["headers"] for login in hosts.logins(self._store)}
        self._removed_at |= dict.fromkeys(self._headers.keys() - current.keys(), time.monotonic())
        self._headers, self._hosts = current, {urls.keys.authority(f"{origin}/") for origin in current}

    def were_sent_to(self, url: str) -> bool:
        """For a fetch that has just ended, and whose login may have been removed since."""
        origin = urls.origin(url)
        removed_at = max(self._removed_at.get(spelling, -math.inf) for spelling in _holding_for(origin))
        return bool(self.headers(origin)) or time.monotonic() < removed_at + WRITE_SECONDS

    def guards(self, url: str) -> bool:
        """Whether the URL is on a host with a login, in any spelling that could redirect to the login's origin."""
        return bool(self._hosts) and urls.keys.authority(url) in self._hosts

    def is_foreign(self, url: str, named_by: str) -> bool:
        """Whether the URL would get a login although it comes from another site, and so from a stranger."""
        return self.guards(url) and urls.site(url) != urls.site(named_by)

    def headers(self, origin: str) -> dict[str, str]:
        return next(filter(None, map(self._headers.get, _holding_for(origin))), {})

    def take_from(self, addresses: Iterable[str]) -> None:
        """Save the logins that are written into these URLs."""
        for address in addresses:
            if header := in_url(address):
                origin = urls.origin(urls.parse_typed(address))
                hosts.set_login(self._store, origin, header)
                self._headers[origin] = self._headers.get(origin, {}) | header
                self._hosts.add(urls.keys.authority(f"{origin}/"))


def _holding_for(origin: str) -> tuple[str, str]:
    """A login for an http origin also holds when that origin moves to https, and never the other way round."""
    return origin, origin.replace("https://", "http://")


def basic(user: str, password: str) -> dict[str, str]:
    """The header of HTTP's Basic authentication (RFC 7617)."""
    if ":" in user:
        raise BadInput("A user name cannot have a colon in it. Give the password with --password.")
    pair = f"{user}:{password}".encode()
    return {"Authorization": f"Basic {b64encode(pair).decode()}"}


def in_url(address: str) -> dict[str, str]:
    """The header for a URL such as https://user:password@example.org/, and nothing for a URL without a login."""
    if "@" not in address:
        return {}
    url = URL(address if "://" in address else f"http://{address}")
    return basic(unquote(url.username), unquote(url.password)) if url.username or url.password else {}


def parse_header(line: str) -> dict[str, str]:
    """The error does not repeat the line, since it holds a secret."""
    found = _HEADER.fullmatch(line.strip())
    if not found:
        raise BadInput("Write a header like 'X-Api-Key: value', on one line of up to 8,000 ASCII characters.")
    name = found[1].title()
    if name in _SET_BY_CLIENT:
        raise BadInput(f"The header {name} is set by the crawler itself. Name another one.")
    return {name: found[2]}
