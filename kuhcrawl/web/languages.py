"""Two choices for each request: the language of the interface, and the language that is searched."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from io import BytesIO

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations
from fastapi import Request

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.model import LANGUAGES

_CATALOGUES = sorted((files("kuhcrawl.web") / "messages").iterdir(), key=lambda file: file.name)
_TRANSLATED = {file.name.partition(".")[0] for file in _CATALOGUES}
INTERFACES = ("en", *sorted(_TRANSLATED))  # The messages are written in English.


@cache
def translations(language: str) -> Translations:
    """The messages in `de.po`, `de.console.po` and so on. They are compiled here, which spares a build step."""
    merged = Translations()
    for file in _CATALOGUES:
        if file.name.startswith(f"{language}."):
            compiled = BytesIO()
            write_mo(compiled, read_po(BytesIO(file.read_bytes())))
            merged.add_fallback(Translations(BytesIO(compiled.getvalue())))
    return merged


def of_host(request: Request) -> str | None:
    """`no.` in front of the main host picks Norwegian."""
    config: Config = request.app.state.store.config
    host = request.headers.get("host", "").lower().partition(":")[0]
    label, _, rest = urls.keys.bare(host).partition(".")
    is_main = config.public_url and host == urls.host(config.public_url.lower() + "/")
    return label if rest and label in LANGUAGES and not is_main else None


def interface(request: Request, parameters: Mapping[str, str] | None = None) -> str:
    """The first that we speak of: the visitor's choice, the searched language, the browser's, the operator's.

    With `parameters`, it is the one that this visitor would get at an address that has those.
    """
    given = request.query_params if parameters is None else parameters
    accepted = re.findall(r"(?:^|,)\s*([a-z]{2})\b", request.headers.get("accept-language", "").lower())
    default = request.app.state.store.config.interface_language
    wishes = [given.get("ui"), given.get("lang"), of_host(request), *accepted, default]
    return next((wish for wish in wishes if wish in INTERFACES), "en")
