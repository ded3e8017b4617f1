"""Settings. Each field of `Config` is a `KUHCRAWL_*` variable, a Scrapy `-s` setting and a key in `kuhcrawl.toml`.

A setting is declared here alone, and a test holds the table in docs/settings.md to its declaration.
"""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import platformdirs

from kuhcrawl import __version__, charset
from kuhcrawl.errors import BadInput

PREFIX = "KUHCRAWL_"
PRODUCT_TOKEN = "kuhcrawl"  # The name by which robots.txt and meta tags address the crawler.
MIB = 1024 * 1024
REMEMBERED = ("admission", "child_safe", "private")  # The database keeps these for a process that leaves them unset.

T = TypeVar("T")


class Form(NamedTuple):
    """What a text, or each item of a list, must look like."""

    pattern: str
    in_words: str


class Setting(NamedTuple):
    default: Any
    meaning: str
    form: Form | None
    least: int
    most: float


def setting(
    default: T, meaning: str, form: Form | None = None, *, least: int = 0, most: float = math.inf, secret: bool = False
) -> T:
    """A field of `Config`. Its default tells its type. A secret one is left out of the `repr`."""
    return field(default=default, repr=not secret, metadata={"setting": Setting(default, meaning, form, least, most)})


_ADDRESS = Form(r"(https?://[!-~]+)?", "an address that starts with http:// or https://")
_ADMISSION = Form(r"open|approved", "open or approved")
_COLOUR = Form(r"#([0-9a-fA-F]{3}){1,2}", "a colour such as #1f6f54")
_CONTACT = Form(r"[ -~]*", "a URL or an e-mail address in plain ASCII")
_FIELD_NAMES = Form(r"[A-Za-z][A-Za-z0-9_-]{0,39}", "names of up to 40 letters, digits, - or _")
_NAMESPACE = Form(r"[A-Za-z0-9_-]{1,48}", "up to 48 letters, digits, - or _")


@dataclass(frozen=True, kw_only=True)
class Config:
    """For caps, 0 means no cap."""

    # Servers
    home: Path = setting(platformdirs.user_data_path("kuhcrawl"), "holds `kuhcrawl.toml`, the local servers and logs")
    namespace: str = setting("kuhcrawl", "the database's name, and the prefix in Redis and the index", _NAMESPACE)
    mongo_uri: str = setting("", "your own MongoDB, replica set or cluster", secret=True)
    redis_url: str = setting("", "your own Redis, or its Sentinels", secret=True)
    meili_url: str = setting("", "your own Meilisearch")
    meili_key: str = setting("", "its key", secret=True)
    opensearch_url: str = setting("", "the nodes of an OpenSearch that takes Meilisearch's place", secret=True)
    opensearch_ca_file: str = setting("", "a PEM file of the nodes' authority, in place of the system's")
    opensearch_shards: int = setting(1, "the parts of the index, from the next `reindex` on", least=1, most=1024)
    opensearch_replicas: int = setting(1, "the further copies of each part, from the next `reindex` on")

    # Crawling
    delay: float = setting(1.0, "seconds between a response and the next request to a server")
    contact: str = setting("", "a URL or e-mail address for the user agent; else `PUBLIC_URL` + `/bot`", _CONTACT)
    allow_private: bool = setting(False, "fetch private and loopback addresses")
    hosts_file: str = setting("", "`ADDRESS NAME...` lines that are read before DNS; `*.example` and `*` work")
    max_body_bytes: int = setting(16 * MIB, "of a page or a feed, after decompression")
    timeout_seconds: float = setting(30.0, "for a whole request")
    max_redirects: int = setting(10, "in a row")
    max_retries: int = setting(2, "further tries of a URL after a 5xx or no answer; at most one after a time-out")
    max_workers: int = setting(0, "the most processes that one crawl shares its work among; 0 is one for each core")
    max_bytes_per_second: int = setting(0, "over all workers")
    max_pages_per_day: int = setting(0, "over all workers; the day is UTC's")
    tlds: tuple[str, ...] = setting((), "the only top-level domains that are crawled")
    include: tuple[str, ...] = setting((), "patterns, of which a crawled URL must match one")
    exclude: tuple[str, ...] = setting((), "patterns of URLs that are not crawled")
    prefer: tuple[str, ...] = setting((), "patterns that raise the score of links found from then on")
    avoid: tuple[str, ...] = setting((), "patterns that lower it")
    skip_lone_profiles: bool = setting(False, "skip social profiles that name no site of their own")
    open_pings: bool = setting(False, "let anybody's ping, IndexNow call or suggestion bring in a new site")
    grace_days: float = setting(7.0, "how long stored pages are kept while their site is out of order")
    browser: str = setting("chromium", "the name or path of the browser that renders pages")

    # What searchers are shown
    admission: str = setting("open", "`approved` shows only approved sites and sources", _ADMISSION)
    child_safe: bool = setting(False, "keep out what is labelled or judged to be for adults")
    private: bool = setting(False, "show nothing to a visitor without a login or a token")
    open_text: bool = setting(False, "give the whole text of public pages to callers without a token")
    languages: tuple[str, ...] = setting((), "the only languages that are open to searchers")
    pictures: bool = setting(False, "fetch a picture for each result, and serve it small from this site")
    fields: tuple[str, ...] = setting((), "your pipelines' fields that are searched and filtered", _FIELD_NAMES)
    meaning: bool = setting(False, "search by meaning too, with a model")
    meaning_model: str = setting("ibm-granite/granite-embedding-107m-multilingual", "a Hugging Face name, or a folder")
    meaning_redis_url: str = setting("", "a second Redis, for the vectors alone", secret=True)
    rerank: bool = setting(False, "rerank questions with a model, and show answers")
    rerank_model: str = setting("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "a Hugging Face name, or a folder")

    # The site
    bind: str = setting("127.0.0.1", "the address at which the web process listens")
    port: int = setting(8080, "its port", most=65535)
    public_url: str = setting("", "the site's address from outside; switches WebSub on", _ADDRESS)
    trusted_proxies: tuple[str, ...] = setting((), "addresses whose `X-Forwarded-For` counts")
    rate_limit: int = setting(6000, "web requests a minute per client")
    web_processes: int = setting(0, "the processes that search; 0 adds them under load, up to one a core", most=256)
    site_name: str = setting("kuhcrawl", "the name on every page")
    logo: str = setting("", "an image file, in place of the cow")
    colour: str = setting("#1f6f54", "of the header and the buttons", _COLOUR)
    interface_language: str = setting("en", "`en` or `de`")
    tile_url: str = setting("https://tile.openstreetmap.org/{z}/{x}/{y}.png", "the map's tiles")
    tile_attribution: str = setting("© OpenStreetMap contributors", "the map's credit")
    tile_licence_url: str = setting("", "where the credit links to; else to OpenStreetMap, if it names that", _ADDRESS)

    # Operation
    workers: int = setting(1, "feed workers that `up` keeps alive")
    timetable: tuple[str, ...] = setting((), "scheduled jobs in place of the usual ones, one a line")
    discovery: bool = setting(False, "add the discovery of new sites to the usual jobs")
    scrapyd_nodes: tuple[str, ...] = setting((), "the scrapyd nodes that run the jobs", secret=True)
    log_urls: bool = setting(False, "print a line per URL")
    log_json: bool = setting(False, "log lines as JSON")
    max_log_bytes: int = setting(20 * MIB, "per log file")
    keep_bodies_days: int = setting(365, "how long stored bodies are kept")
    keep_runs_days: int = setting(90, "how long finished runs are kept")

    # The names of the settings that were set, if only to their defaults.
    given: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def file(self) -> Path:
        return self.home / "kuhcrawl.toml"

    @property
    def user_agent(self) -> str:
        contact = self.contact or (self.public_url and self.public_url.rstrip("/") + "/bot")
        return f"{PRODUCT_TOKEN}/{__version__} ({'+' + contact if contact else 'search engine crawler'})"


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Config) if each.metadata}


def load(overrides: Mapping[str, Any] | None = None) -> Config:
    """Read the settings: `overrides` (by `KUHCRAWL_*` name) beat the environment, which beats the file."""
    given = {**os.environ, **(overrides or {})}
    values = {name: given[PREFIX + name.upper()] for name in SETTINGS if given.get(PREFIX + name.upper(), "") != ""}
    home = Path(values.get("home", Config.home)).expanduser().absolute()
    values = _read_file(Config(home=home).file) | values
    typed = {name: _convert(name, value) for name, value in values.items() if name in SETTINGS and name != "home"}
    config = Config(home=home, given=frozenset(typed), **typed)
    _check_servers(config)
    return config


def unknown_keys(config: Config) -> list[str]:
    """A sentence for each key in `kuhcrawl.toml` that means nothing."""
    return [f"{config.file}: {unknown_key(key)}" for key in _read_file(config.file) if key not in SETTINGS]


def unknown_key(key: str) -> str:
    nearest = difflib.get_close_matches(key.lower().removeprefix(PREFIX.lower()), SETTINGS, n=1)
    return f"{key!r} is not a setting. " + (f"Did you mean {nearest[0]!r}?" if nearest else "See docs/settings.md.")


def environment(config: Config) -> dict[str, str]:
    """The variables that give a subprocess these settings. A remembered one that is unset here stays unset there."""
    values = {name: getattr(config, name) for name in SETTINGS}
    for name in REMEMBERED:
        if name not in config.given and values[name] == SETTINGS[name].default:
            del values[name]
    return {
        PREFIX + name.upper(): "\n".join(value) + "\n" if isinstance(value, tuple) else str(value)
        for name, value in values.items()
    }


def read_text(path: Path) -> str:
    """A text file that a user wrote, however their editor saved it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    text, _ = charset.decode(data)
    return text


def switch(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise BadInput(f"{name} must be 1 or 0, not {value!r}.")
    return word in ("1", "true", "yes", "on")


def number(name: str, value: object, kind: type[int] | type[float] = int, least: int = 0) -> Any:
    try:
        result = kind(str(value))
    except ValueError:
        result = math.nan
    if not least <= result < 2**62:
        raise BadInput(f"{name} must be a {'whole ' if kind is int else ''}number of {least} or more, not {value!r}.")
    return result


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f'{path} is not valid TOML: {error}. Write lines such as: contact = "me@example.org"') from None


def _convert(name: str, value: Any) -> Any:
    """The value in the setting's type. Raises `BadInput` if it breaks the setting's bounds or form."""
    declared, label = SETTINGS[name], PREFIX + name.upper()
    if isinstance(declared.default, bool):
        return switch(label, value)
    if isinstance(declared.default, int | float):
        amount = number(label, value, type(declared.default))
        if not declared.least <= amount <= declared.most:
            raise BadInput(f"{label} must be from {declared.least} to {declared.most}, not {amount}.")
        return amount
    if isinstance(declared.default, str):
        return _in_form(label, ",".join(map(str, value)) if isinstance(value, list) else value, declared.form)
    if not isinstance(value, list | tuple):  # Items that hold commas themselves go one a line.
        value = str(value).split("\n" if "\n" in str(value) or name == "timetable" else ",")
    return tuple(_in_form(label, item, declared.form) for item in value if str(item).strip())


def _in_form(label: str, value: object, form: Form | None) -> str:
    text = str(value).strip()
    if form and not re.fullmatch(form.pattern, text):
        raise BadInput(f"{label} must be {form.in_words}, not {text!r}.")
    return text


def _check_opensearch(config: Config) -> None:
    """No message repeats the URL, since it may hold a password."""
    try:
        nodes = [urlsplit(url) for url in config.opensearch_url.replace(",", " ").split()]
        are_sound = [node.scheme in ("http", "https") and node.hostname and node.port != 0 for node in nodes]
    except ValueError:
        are_sound = []
    if not are_sound or not all(are_sound) or any(node.query or node.fragment for node in nodes):
        raise BadInput(
            f"{PREFIX}OPENSEARCH_URL is malformed. Write it like https://user:password@one:9200,https://two:9200, "
            "with signs such as , / ? # in the password percent-encoded."
        )
    if len({(node.username, node.password) for node in nodes if node.username}) > 1:
        raise BadInput(f"{PREFIX}OPENSEARCH_URL has different logins. Give one, which holds for all nodes.")
    schemes = {node.scheme for node in nodes}
    if len(schemes) > 1 or (config.opensearch_ca_file and schemes == {"http"}):
        raise BadInput(f"With TLS, every node in {PREFIX}OPENSEARCH_URL must start with https://.")


def _check_servers(config: Config) -> None:
    urls = {"MONGO_URI": config.mongo_uri, "REDIS_URL": config.redis_url, "MEILI_URL": config.meili_url}
    if config.opensearch_url:
        _check_opensearch(config)
        del urls["MEILI_URL"]
    missing = [PREFIX + name for name, url in urls.items() if not url]
    if 0 < len(missing) < len(urls):
        raise BadInput(f"Set {' and '.join(missing)} too, or none of them to let kuhcrawl run its own servers.")
