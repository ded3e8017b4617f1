"""What the fork server of `tests.commands` loads once, so that no command of a test has to."""

import gc
import importlib
import os

from kuhcrawl.extract.language import detect_language
from kuhcrawl.search.text import dictionary, terms

MODULES = ("scrapy.cmdline", "meilisearch", "kuhcrawl.cli", "kuhcrawl.crawl.addon", "kuhcrawl.search.query")

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Threads do not outlive a fork.
for name in MODULES:
    importlib.import_module(name)
detect_language("This loads the model.")
for language in ("de", "en"):
    terms.fields(terms.Content(language, body="This builds the tables of stems and compounds."))
    dictionary.rarity("word", language)
    dictionary.sounding_like("word", language)
gc.freeze()
