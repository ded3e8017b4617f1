"""An operator's control over the logins for a site. No value of a header is ever shown or logged."""

from collections.abc import Iterable
from typing import TypedDict

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.frontier.logins import basic, in_url, parse_header
from kuhcrawl.model.moderation import Change
from kuhcrawl.store import Store, hosts


class ShownLogin(TypedDict):
    origin: str
    headers: list[str]  # Only their names.


def read(site: str, user: str | None, password: str | None, header_lines: Iterable[str]) -> dict[str, str]:
    """The headers that the options of `site set` stand for, with any login in the site's URL."""
    urls.parse_typed(site)
    if password is not None and not user:
        raise BadInput("--password needs --user.")
    headers = basic(user, password or "") if user else in_url(site)
    for line in header_lines:
        headers |= parse_header(line)
    return headers


def save(store: Store, site: str, headers: dict[str, str]) -> Change:
    origin = urls.origin(urls.parse_typed(site))
    hosts.set_login(store, origin, headers)
    return Change("site_changed", urls.parse_site(site), fields={"login": origin})


def remove(store: Store, site: str) -> Change:
    name = urls.parse_site(site)
    return (
        Change("site_changed", name, fields={"login": None})
        if hosts.remove_logins(store, name)
        else Change("unchanged", name)
    )


def describe(store: Store, site: str) -> list[ShownLogin]:
    saved = hosts.logins_of_site(store, urls.parse_site(site))
    return [{"origin": login["_id"], "headers": sorted(login["headers"])} for login in saved]
