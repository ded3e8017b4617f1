"""Scrapy's settings. kuhcrawl's own are in `config.py`."""

import os

from kuhcrawl.config import Config

# Scrapy's cookie jar would download the public suffix list, past all guards. This makes it use its bundled copy.
os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")

BOT_NAME = "kuhcrawl"
USER_AGENT = Config().user_agent
SPIDER_MODULES = ["spiders"]
COMMANDS_MODULE = "kuhcrawl.crawl.commands"
ADDONS = {"kuhcrawl.crawl.addon.Addon": 1000}  # It gives every spider the guards, and sees to Scrapy's settings.
SCHEDULER = "kuhcrawl.crawl.scheduler.Scheduler"

DOWNLOADER_MIDDLEWARES = {
    "kuhcrawl.crawl.direct.Targets": 30,
    "kuhcrawl.crawl.middlewares.Preload": 40,
    "kuhcrawl.crawl.middlewares.SocialProfiles": 50,
    "kuhcrawl.crawl.middlewares.UrlRules": 55,
    "kuhcrawl.crawl.middlewares.HostAliases": 60,
    "kuhcrawl.crawl.middlewares.RobotsTxt": 100,
    "kuhcrawl.crawl.cookies.RedirectCookies": 710,
    "kuhcrawl.crawl.render.middleware.Rendering": 720,
    "kuhcrawl.crawl.middlewares.Politeness": 950,  # Nearest to the network, so that a rest starts with the answer.
}
ITEM_PIPELINES = {
    "pipelines.page.PagePipeline": 100,
    "pipelines.microdata.MicrodataPipeline": 110,  # This and the next three can be switched off with None.
    "pipelines.geo.GeoPipeline": 120,
    "pipelines.bk.BkPipeline": 130,
    "pipelines.dedupe.DedupePipeline": 190,  # Your own pipelines go before it, from 140 on.
    "pipelines.store.StorePipeline": 200,
    "pipelines.export.ExportPipeline": 900,  # Last: it turns the visit into the row that `-O` writes.
}
EXTENSIONS = {"kuhcrawl.crawl.progress.Progress": 0}

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
CONCURRENT_REQUESTS = 256  # Each on another server.
CONCURRENT_ITEMS = 1
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 2_000_000  # While more bytes wait to be read, no request starts.
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_LEVEL = "WARNING"
FEED_EXPORT_ENCODING = "utf-8"

# On by default in Scrapy, and unsafe or unwanted in a crawler of the open web.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
DEFAULT_REQUEST_HEADERS: dict[str, str] = {}
