"""What the fork server of `tests.commands` loads once, so that no command of a test has to."""

import gc
import importlib
import os

from scrapy.utils.misc import walk_modules_iter

from kuhcrawl import urls
from kuhcrawl.extract.language import detect_language
from kuhcrawl.search.text import dictionary, terms

PACKAGES = (
    *("scrapy.commands", "scrapy.downloadermiddlewares", "scrapy.spidermiddlewares"),
    *("spiders", "pipelines", "kuhcrawl.cli", "kuhcrawl.crawl", "kuhcrawl.analysis", "kuhcrawl.search.index"),
)
MODULES = (
    *("scrapy.cmdline", "scrapy.core.engine", "scrapy.extensions.remote_control", "scrapy.extensions.feedexport"),
    *("uvloop", "meilisearch", "rich.progress", "rich.table"),
)

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Threads do not outlive a fork.
gc.disable()  # Nothing of this is garbage.
for name in PACKAGES:
    list(walk_modules_iter(name))
for name in MODULES:
    importlib.import_module(name)
urls.site("http://this-loads-the-public-suffixes.example/")
detect_language("This loads the model.")
for language in ("de", "en"):
    terms.fields(terms.Content(language, body="This builds the tables of stems and compounds."))
    dictionary.rarity("word", language)
    dictionary.sounding_like("word", language)
gc.freeze()
gc.enable()
