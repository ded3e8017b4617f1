"""What Scrapy's own settings mean to kuhcrawl. Each one works, or else stops the crawl and names what to use."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import filter as matching
from typing import Any

from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.misc import load_object

from kuhcrawl import config
from kuhcrawl import settings as project
from kuhcrawl.errors import BadInput

STORE_PIPELINE = "pipelines.store.StorePipeline"

# Scrapy's setting, and the one of ours that it stands for.
SYNONYMS = {
    "DOWNLOAD_MAXSIZE": "KUHCRAWL_MAX_BODY_BYTES",
    "DOWNLOAD_TIMEOUT": "KUHCRAWL_TIMEOUT_SECONDS",
    "REDIRECT_MAX_TIMES": "KUHCRAWL_MAX_REDIRECTS",
}

# Settings that cannot apply, and why.
REFUSED = {
    "ROBOTSTXT_*": "robots.txt is always obeyed, under the name kuhcrawl",
    "AUTOTHROTTLE_ENABLED": "a slow server always gets a longer rest. Set KUHCRAWL_DELAY for the shortest one",
    "DOWNLOAD_SLOTS": "each server has one clock for all workers. Use KUHCRAWL_DELAY or `kuhcrawl site set --delay`",
    "CONCURRENT_REQUESTS_PER_IP": "each server gets one request at a time. Set KUHCRAWL_DELAY for the rest after it",
    "DOWNLOAD_VERIFY_CERTIFICATES": "certificates are always verified. Name your own authority in SSL_CERT_FILE",
    "DOWNLOAD*_TLS_*": "TLS is set up by Python and OpenSSL. Use OPENSSL_CONF or SSL_CERT_FILE",
    "DOWNLOAD_BIND_ADDRESS": "the system chooses the outgoing address. Use http_proxy and https_proxy",
    "DOWNLOAD_FAIL_ON_DATALOSS": "an answer that breaks off is tried again, KUHCRAWL_MAX_RETRIES times",
    "DOWNLOAD_WARNSIZE": "there is one limit on size. Set KUHCRAWL_MAX_BODY_BYTES",
    "COMPRESSION_ENABLED": "answers are always unpacked. Set Accept-Encoding in DEFAULT_REQUEST_HEADERS",
    "HTTPPROXY_*": "the variables http_proxy, https_proxy and no_proxy choose the proxy",
    "*DNS*": "all workers share their look-ups. Use KUHCRAWL_HOSTS_FILE",
}
REFUSED_BY_FRONTIER = {
    "RETRY_*": "the frontier does the retries. Set KUHCRAWL_MAX_RETRIES",
    "REDIRECT_[EP]*": "the frontier follows the redirects. Set KUHCRAWL_MAX_REDIRECTS",
    "METAREFRESH_*": "the frontier follows a refresh like a redirect. Set KUHCRAWL_MAX_REDIRECTS",
    "JOBDIR": "the run is kept in MongoDB (KUHCRAWL_MONGO_URI). Repeat the command to resume it",
    "SCHEDULER_*": "the frontier keeps the queues, in KUHCRAWL_REDIS_URL under KUHCRAWL_NAMESPACE",
    "DUPEFILTER_*": "a run fetches each key once. Leave URLs out with KUHCRAWL_EXCLUDE",
    "DEPTH_PRIORITY": "the frontier sets the order. Use -a epochs, KUHCRAWL_PREFER or KUHCRAWL_AVOID",
    "URLLENGTH_LIMIT": "a URL may have 2,048 characters. Leave others out with KUHCRAWL_EXCLUDE",
    "HTTPERROR_*": "every answer reaches the pipelines, whatever its status. KUHCRAWL_LOG_URLS=1 shows them",
    "REFER*": "no Referer is sent. Set a fixed one in DEFAULT_REQUEST_HEADERS",
    "MAX_IDLE_TIME_BEFORE_CLOSE": "a run with -a stay=1 waits for ever. Set CLOSESPIDER_TIMEOUT_NO_ITEM",
}
# Values of refused switches that only say what kuhcrawl does anyway. For the others it is Scrapy's default.
TRUE_ANYWAY = {
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "SCHEDULER_PERSIST": True,
    "REFERER_ENABLED": False,
}

# Scrapy counts or keeps these in each process, so a second one would change what they mean.
_OF_ONE_PROCESS = ("CLOSESPIDER_*", "MEMUSAGE_*", "HTTPCACHE_*", "COOKIES_ENABLED", "CONCURRENT_REQUESTS")
_BUILT_IN = (
    "kuhcrawl.",
    *(f"pipelines.{step}." for step in ("page", "microdata", "geo", "bk", "dedupe", "store", "export")),
)

_SCRAPY = "scrapy.downloadermiddlewares."
# kuhcrawl's guards and client do the work of these.
_REPLACED = ("robotstxt.", "httpcompression.", "httpproxy.", "downloadtimeout.")


def load_config(settings: BaseSettings, *, frontier: bool = True) -> config.Config:
    """kuhcrawl's settings, with those of `-s` on top. Raises `BadInput` for a setting that would be ignored."""
    _refuse(settings, REFUSED | REFUSED_BY_FRONTIER if frontier else REFUSED)
    overrides = {str(name): settings[name] for name in settings if str(name).startswith(config.PREFIX)}
    for name in overrides:
        if name.removeprefix(config.PREFIX).lower() not in config.SETTINGS:
            raise BadInput(config.unknown_key(name))
    for theirs, ours in SYNONYMS.items():
        if _is_given(settings, theirs):
            value = config.number(theirs, settings[theirs], float if theirs == "DOWNLOAD_TIMEOUT" else int)
            if float(overrides.setdefault(ours, value)) != value:
                raise BadInput(f"{theirs} and {ours} are the same setting, and have different values. Set only one.")
    return _with_download_delay(config.load(overrides), settings)


def choose_components(settings: BaseSettings, loaded: config.Config, *, frontier: bool) -> None:
    """Put kuhcrawl's components in place, and those of Scrapy's that the spider has a use for."""
    keep_own_components(settings)
    _force(settings, "ITEM_PIPELINES", _pipelines(settings.getdict("ITEM_PIPELINES"), frontier=frontier))
    _force(settings, "DOWNLOAD_HANDLERS_BASE", dict.fromkeys(("http", "https"), "kuhcrawl.crawl.handler.Handler"))
    _force(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", 1)
    if settings.getfloat("DOWNLOAD_DELAY"):
        _force(settings, "DOWNLOAD_DELAY", 0)  # It has become the delay of the shared clock.
    settings.set("ITEM_PROCESSOR", "kuhcrawl.crawl.items.ItemProcessor", "addon")
    settings.set("LOG_FORMATTER", "kuhcrawl.crawl.items.LogFormatter", "addon")

    stock = settings.getdict("DOWNLOADER_MIDDLEWARES_BASE")
    if frontier:
        wanted = tuple(_SCRAPY + module for module, asked_for in _asked_for(settings).items() if asked_for)
        kept = {name: order for name, order in stock.items() if name.startswith(wanted)}
        _force(settings, "SPIDER_MIDDLEWARES_BASE", {})
    else:
        unwanted = tuple(_SCRAPY + module for module in _REPLACED)
        kept = {name: order for name, order in stock.items() if not name.startswith(unwanted)}
        settings["SPIDER_MIDDLEWARES_BASE"]["kuhcrawl.crawl.direct.Seeds"] = 0
        settings.set("RETRY_TIMES", loaded.max_retries, "addon")
        settings.set("REDIRECT_MAX_TIMES", loaded.max_redirects, "addon")
    _force(settings, "DOWNLOADER_MIDDLEWARES_BASE", kept)
    _force(settings, "USER_AGENT", user_agent(settings, loaded))


def keep_own_components(settings: BaseSettings) -> None:
    """In Scrapy, a list in `custom_settings` or `-s` replaces the project's. Here it is added to it."""
    for name in ("ADDONS", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS"):
        _force(settings, name, getattr(project, name) | settings.getdict(name))


def needs_every_page(settings: BaseSettings) -> bool:
    """Whether there is an export, or a pipeline of the operator's."""
    return bool(settings["FEEDS"]) or _has_own(settings, "ITEM_PIPELINES")


def needs_one_process(settings: BaseSettings) -> bool:
    """Whether the crawl has parts that may count, remember or write to a file as if no other process did."""
    given = [str(name) for name in settings if _is_given(settings, str(name))]
    changed = [name for name in given if name != "CONCURRENT_REQUESTS" or settings[name] != project.CONCURRENT_REQUESTS]
    if needs_every_page(settings) or any(matching(changed, pattern) for pattern in _OF_ONE_PROCESS):
        return True
    return any(
        _has_own(settings, kind) for kind in ("ADDONS", "EXTENSIONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES")
    )


def _has_own(settings: BaseSettings, components: str) -> bool:
    enabled = [str(name) for name, order in settings.getdict(components).items() if order is not None]
    return not all(name.startswith(_BUILT_IN) for name in enabled)


def user_agent(settings: BaseSettings, loaded: config.Config) -> str:
    """USER_AGENT, if the operator has set it, and else kuhcrawl's own with KUHCRAWL_CONTACT."""
    given = settings["USER_AGENT"]
    return str(given) if given and given != config.Config().user_agent else loaded.user_agent


def _asked_for(settings: BaseSettings) -> dict[str, bool]:
    """Each middleware costs time on every request, so a frontier spider gets only those that a setting asks for."""
    return {
        "httpauth.": bool(settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]),
        "defaultheaders.": bool(settings.getdict("DEFAULT_REQUEST_HEADERS")),
        "cookies.": _is_given(settings, "COOKIES_ENABLED") and settings.getbool("COOKIES_ENABLED"),
        "stats.": _is_given(settings, "DOWNLOADER_STATS") and settings.getbool("DOWNLOADER_STATS"),
        "httpcache.": settings.getbool("HTTPCACHE_ENABLED"),
    }


def _pipelines(given: dict[Any, int | None], *, frontier: bool) -> dict[Any, int | None]:
    """A list without the store is meant as a change to the project's list, and not as the whole of it."""
    store = load_object(STORE_PIPELINE)
    try:
        classes = {name: load_object(name) for name in given}
    except (ImportError, NameError, ValueError) as error:
        raise BadInput(f"A pipeline in ITEM_PIPELINES cannot be loaded: {error}. Check its name.") from None
    orders = [given[name] for name, cls in classes.items() if isinstance(cls, type) and issubclass(cls, store)]
    if not orders:
        return project.ITEM_PIPELINES | given
    if frontier and all(order is None for order in orders):
        raise BadInput(f"This spider finds its way by what is stored. Keep {STORE_PIPELINE} in ITEM_PIPELINES.")
    return given


def _with_download_delay(loaded: config.Config, settings: BaseSettings) -> config.Config:
    if not _is_given(settings, "DOWNLOAD_DELAY"):
        return loaded
    delay = config.number("DOWNLOAD_DELAY", settings["DOWNLOAD_DELAY"], float)
    if delay < loaded.delay:
        raise BadInput(f"DOWNLOAD_DELAY can only lengthen the rest of {loaded.delay:g} s. Lower KUHCRAWL_DELAY.")
    return replace(loaded, delay=delay)


def _refuse(settings: BaseSettings, refused: Mapping[str, str]) -> None:
    given = [str(name) for name in settings if _is_given(settings, str(name))]
    for pattern, reason in refused.items():
        for name in matching(given, pattern):
            if not _is_true_anyway(settings, name):
                raise BadInput(f"{name} cannot apply: {reason}.")
    if {"http", "https"} & settings.getdict("DOWNLOAD_HANDLERS").keys():
        raise BadInput("DOWNLOAD_HANDLERS would go around the guards. For a browser, use -a render=1.")
    if settings["HTTPAUTH_USER"] and not _is_given(settings, "HTTPAUTH_DOMAIN"):
        raise BadInput("HTTPAUTH_USER needs HTTPAUTH_DOMAIN, the domain that may see the login.")


def _is_true_anyway(settings: BaseSettings, name: str) -> bool:
    actual = TRUE_ANYWAY.get(name, vars(default_settings).get(name))
    if isinstance(actual, bool):
        return config.switch(name, settings[name]) == actual
    return str(settings[name]) == str(actual)


def _is_given(settings: BaseSettings, name: str) -> bool:
    """Whether the project, the spider or the command line has set it. Scrapy's defaults have the priority 0."""
    return bool(settings.getpriority(name))


def _force(settings: BaseSettings, name: str, value: object) -> None:
    settings.set(name, value, "cmdline")
