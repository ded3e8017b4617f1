"""Turns a template into a response. All values are escaped; no template marks anything as safe."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Annotated, Any
from urllib.parse import unquote, urlencode

import jinja2
from babel import Locale
from babel.dates import format_date, format_skeleton, format_timedelta
from babel.numbers import format_compact_decimal, format_decimal
from fastapi import Depends, Request, Response

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.search.request import languages as searched_languages
from kuhcrawl.store import Store
from kuhcrawl.terminal import plain
from kuhcrawl.web import languages

MAX_AGE = 150


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


TheStore = Annotated[Store, Depends(_store)]


def render(
    request: Request, template: str, status: int = 200, media_type: str = "text/html", /, **values: Any
) -> Response:
    language = languages.interface(request)
    page = _environment(language).get_template(template)
    preferred = preferences(request)
    text = page.render(
        request=request,
        config=request.app.state.store.config,
        ui=language,
        status=status,
        base=base_url(request),
        link=partial(_link, request, preferred),
        preferences=preferred,
        **values,
    )
    # Control characters are not allowed in XML, and direction overrides could disguise an address.
    text = plain(text).replace("\ufffe", "").replace("\uffff", "")
    return Response(text, status, {"Vary": "Accept-Language", "Content-Language": language}, media_type)


def link(request: Request, path: str, /, **parameters: Any) -> str:
    """An address on this site. It carries the visitor's preferences, unless `parameters` says otherwise."""
    return _link(request, preferences(request), path, **parameters)


def _link(request: Request, preferred: dict[str, str], path: str, /, **parameters: Any) -> str:
    merged = preferred | parameters
    given = {name: value for name, value in merged.items() if value not in (None, "", [])}
    if "lang" in parameters and languages.interface(request, given) != (spoken := languages.interface(request)):
        given["ui"] = spoken  # To search another language is no wish to be spoken to in it.
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def preferences(request: Request) -> dict[str, str]:
    """The interface, language and age that the visitor has chosen. There is no cookie, so each link carries them.

    A value that a search would refuse is left out, so that the links of the error page lead somewhere.
    """
    given = request.query_params
    found = {}
    if given.get("ui") in languages.INTERFACES:
        found["ui"] = given["ui"]
    with suppress(KeyError, BadInput):
        found["lang"] = searched_languages(request.app.state.store.config, given["lang"] or "?")[0]
    with suppress(KeyError, ValueError):
        if 0 <= (age := float(given["age"])) <= MAX_AGE:
            found["age"] = str(int(age))
    return found


def base_url(request: Request) -> str:
    """Where the public reaches this site, with the language's host name if the request came by one."""
    public: str = request.app.state.store.config.public_url.rstrip("/")
    language = languages.of_host(request)
    if public and language:
        return public.replace("://www.", "://").replace("://", f"://{language}.", 1)
    return public or str(request.base_url).rstrip("/")


def pieces(text: str, highlights: Iterable[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """`text` cut into parts, each with whether it is highlighted."""
    done = 0
    for start, end in sorted(map(tuple, highlights)):
        if start >= done:
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False


def _moment(value: datetime | str) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def _readable(url: str) -> str:
    """An address as people write it: no scheme, and letters instead of percent signs."""
    return unquote(url.split("://", 1)[-1]).removesuffix("/")


def _href(url: str | None) -> str:
    """An outside address that is safe to link: it is http or https, or else empty."""
    return urls.resolve(url or "", keep_fragment=True) or ""


def _ago(locale: Locale, moment: datetime) -> str:
    """Another machine's clock may be ahead of ours, so even the latest moment is put a second into the past."""
    elapsed = min(moment - now(), timedelta(seconds=-1))
    return format_timedelta(elapsed, add_direction=True, locale=locale)


def _when(locale: Locale, value: str) -> str:
    """A post of the last 24 hours has its age, and any other its day."""
    moment = _moment(value)
    is_recent = timedelta(0) <= now() - moment < timedelta(days=1)
    return _ago(locale, moment) if is_recent else format_date(moment, "long", locale)


def _soon(locale: Locale, moment: datetime) -> str:
    return format_timedelta(moment - now(), add_direction=True, locale=locale)


@cache
def _environment(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kuhcrawl.web"),
        extensions=["jinja2.ext.i18n", "jinja2.ext.do"],
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.install_gettext_translations(languages.translations(language), newstyle=True)  # type: ignore[attr-defined]
    locale = Locale(language)
    environment.globals.update(interfaces={code: Locale(code).language_name for code in languages.INTERFACES}, now=now)
    environment.filters.update(
        pieces=pieces,
        readable=_readable,
        href=_href,
        number=lambda value: format_decimal(value or 0, locale=locale),
        day=lambda value: format_date(_moment(value), "long", locale),
        dated=lambda value, skeleton: format_skeleton(skeleton, _moment(value), locale=locale),
        when=partial(_when, locale),
        compact=lambda value: format_compact_decimal(value, locale="en"),
        iso=lambda value: _moment(value).isoformat(),
        ago=partial(_ago, locale),
        soon=partial(_soon, locale),
        language=lambda code: locale.languages.get(code, code),
        country=lambda code: locale.territories.get(code.upper(), code),
    )
    return environment
