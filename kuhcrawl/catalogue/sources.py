"""The agreements with partners: who may deliver, from where, and on what terms."""

import difflib
import re
from collections.abc import Sequence
from urllib.parse import unquote

from kuhcrawl import urls
from kuhcrawl.catalogue import summaries, tags
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput, EditorError
from kuhcrawl.extract.catalogue.icon import check_icon
from kuhcrawl.extract.listing import tidy
from kuhcrawl.model.catalogue import SourceRecord, SourceSecrets
from kuhcrawl.store import Store, listings, sources

_LOGIN = re.compile(r"^(\w+://|)([^/:]*):?([^/]*)@")


def require(store: Store, name: str) -> SourceRecord:
    name = tidy(name)[:100]
    if source := sources.get(store, name):
        return source
    nearest = difflib.get_close_matches(name, [source["_id"] for source in sources.every(store)], n=1)
    if nearest:
        raise EditorError("There is no source “%(name)s”. Did you mean “%(nearest)s”?", name=name, nearest=nearest[0])
    raise EditorError("There is no source “%(name)s”.", "Agree on it first, with `kuhcrawl source add`.", name=name)


def checked_name(name: str) -> str:
    """The name of a source or of a table, as it is stored."""
    name = tidy(name)
    if not re.fullmatch(r"\w[\w .,&+'!()-]{0,59}", name):
        raise EditorError(
            "“%(name)s” cannot be a name. Use up to 60 letters, digits, spaces and . , & + ' ! ( ) -", name=name[:100]
        )
    return name


def agree(
    store: Store,
    name: str,
    *,
    new: bool,
    sites: Sequence[str] | None = None,
    url: str | None = None,
    code: str | None = None,
    user: str | None = None,
    password: str | None = None,
    icon: bytes | None = None,
    max_value: int | None = None,
    auto_publish: bool | None = None,
) -> summaries.Details:
    """Add a `new` source, or change one. None keeps a term as it is, and an empty value clears it."""
    if new and sources.get(store, name := checked_name(name)):
        raise EditorError("The source “%(name)s” exists already.", "Change it with `kuhcrawl source set`.", name=name)
    before = sources.NEW | {"_id": name} if new else require(store, name)
    name = before["_id"]
    fields = _checked_terms(sites, url, icon, max_value)
    _check_claims(store, name, fields)
    if auto_publish is not None:
        fields |= {"auto_publish": auto_publish, "approved": auto_publish or before["approved"]}
    source = before | fields

    secrets: SourceSecrets = {}
    if source["url"] and before["url"] and urls.host(source["url"]) != urls.host(before["url"]):
        secrets = {"user": "", "password": ""}  # A login is for the host that it was given for.
    secrets |= _given_secrets(url or "", code, user, password)
    if source["url"] != before["url"]:
        fields |= {"last_error": None, "last_problem": None}
    sources.create(store, name)
    if secrets:
        sources.set_secrets(store, name, secrets)
    sources.update(store, name, fields | {"next_visit": now(), "digest": None})

    if max_value is not None:
        listings.cap(store, name, max_value)
    if lost := [site for site in before["sites"] if site not in source["sites"]]:
        tags.withdraw(store, name, "site", lost)
    tags.collect_stored(store, source, [site for site in source["sites"] if site not in before["sites"]])
    return describe(store, name)


def overview(store: Store) -> list[summaries.Summary]:
    return [summaries.summary(store, source) for source in sources.every(store)]


def describe(store: Store, name: str, language: str = "en") -> summaries.Details:
    return summaries.details(store, require(store, name), language)


def demote(store: Store, name: str, demoted: bool = True) -> SourceRecord:
    """Lower all of a source's listings in the results, or take that back. Returns the source as it was before."""
    source = require(store, name)
    sources.update(store, source["_id"], {"demoted": demoted})
    listings.touch_source(store, source["_id"])
    return source


def remove(store: Store, name: str) -> str:
    """Returns the source's name. The source itself goes last, so that an interrupted removal can be repeated."""
    name = require(store, name)["_id"]
    with sources.locked(store, name):
        listings.finish_publishing(store, name)
        for delivery in listings.find_deliveries(store, name, "waiting", "published", "superseded", "discarded"):
            listings.drop_delivery(store, delivery)
        sources.clear_listed_pages(store, name)
        listings.withdraw(store, name)
        sources.delete(store, name)
    return name


def _checked_terms(
    sites: Sequence[str] | None, url: str | None, icon: bytes | None, max_value: int | None
) -> SourceRecord:
    terms: SourceRecord = {}
    if icon:
        check_icon(icon)
    if icon is not None:
        terms["icon"] = icon or None
    if max_value is not None:
        if not 0 <= max_value <= 100:
            raise EditorError("The highest value must be from 0 to 100, not %(value)s.", value=max_value)
        terms["max_value"] = max_value
    if sites is not None:
        terms["sites"] = list(dict.fromkeys(_address(site, is_site=True) for site in sites if site))
    if url is not None:
        terms["url"] = _address(_LOGIN.sub(r"\1", url.strip()), is_site=False) if url else None
    return terms


def _address(text: str, is_site: bool) -> str:
    try:
        return urls.parse_site(text) if is_site else urls.parse_typed(text)
    except BadInput:
        raise EditorError("“%(text)s” is not a web address. Write it like example.org.", text=text[:200]) from None


def _check_claims(store: Store, name: str, terms: SourceRecord) -> None:
    """A site or a file belongs to one source only."""
    url = terms.get("url")
    for other in sources.every(store):
        taken = [site for site in terms.get("sites", ()) if site in other["sites"]]
        if url and other["url"] and urls.key(url) == urls.key(other["url"]):
            taken.append(url)
        if taken and other["_id"] != name:
            raise EditorError(
                "%(address)s belongs to the source “%(name)s”. Take it away there first.",
                address=taken[0],
                name=other["_id"],
            )


def _given_secrets(url: str, code: str | None, user: str | None, password: str | None) -> SourceSecrets:
    """A login may also be written into the URL."""
    secrets: SourceSecrets = {}
    if login := _LOGIN.match(url.strip()):
        secrets = {"user": unquote(login[2]), "password": unquote(login[3])}
    if code is not None:
        secrets["code"] = tidy(code)
    if user is not None:
        secrets["user"] = user
    if password is not None:
        secrets["password"] = password
    return secrets
