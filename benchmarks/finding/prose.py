"""Documents of real prose for the search benchmarks, and the two indexes that hold them."""

import gzip
import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL

import orjson
import urllib3
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.common import corpus
from benchmarks.servers.waiting import free_port
from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.search.text.words import languages_of, split

DOCS = Path(os.environ.get("KUHCRAWL_PROSE", "/usr/share/doc"))
HANDBOOKS = ("de-DE", "en-US", "es-ES", "fr-FR", "it-IT", "nb-NO", "nl-NL", "ru-RU")
SHARES = {"de": 35, "en": 35}  # Each other language has 5.
LETTERS = 2200
RAW, RAW_BATCH = "raw", 20_000  # About as many documents at a time as kuhcrawl sends.


def lines(name):
    return [json.loads(line) for line in (corpus() / "search" / name).read_text("utf-8").splitlines()]


def filler(count, seed=0):
    """Each is a few runs of paragraphs in one language. There are 12 MB of those, so each recurs in other company."""
    pools, chance = _paragraphs(), random.Random(seed)
    languages = chance.choices(list(pools), [SHARES.get(language, 5) for language in pools], k=count)
    for number, language in enumerate(languages):
        text = ""
        while len(text) < LETTERS:
            start = chance.randrange(len(pools[language]))
            text += "\n".join(pools[language][start : start + 2]) + "\n"
        title = " ".join(text.split()[: chance.randint(3, 9)])
        yield {
            "url": f"http://site{number % 2000}.example/{number}",
            "title": title,
            "text": text,
            "language": language,
        }


def store_pages(store, documents):
    store.db.pages.insert_many(
        {"format": "html"}
        | page
        | {"_id": urls.key(page["url"]), "site": urls.site(page["url"]), "state": "live", "first_seen": now()}
        for page in documents
    )


def index_raw(store, documents):
    """The text as it is, in a Meilisearch index with the stock settings but for a language filter."""
    settings = {"searchableAttributes": ["title", "text"], "filterableAttributes": ["language"]}
    meili = engine_of(store)
    meili.wait(meili.index(RAW).update_settings(settings))
    for start in range(0, len(documents), RAW_BATCH):
        batch = [page | {"id": number} for number, page in enumerate(documents[start : start + RAW_BATCH], start)]
        meili.write(RAW, list(map(orjson.dumps, batch)))()


def search_raw(store, text, **options):
    return engine_of(store).http.post(f"indexes/{RAW}/search", {"q": text, "limit": 10, **options})["hits"]


@contextmanager
def api():
    """`kuhcrawl serve`, as a function from a route and its parameters to the answer."""
    port, pool = (
        free_port(),
        urllib3.PoolManager(retries=urllib3.Retry(total=200, read=0, backoff_max=0.3, backoff_factor=0.1)),
    )
    command = [sys.executable, "-m", "kuhcrawl", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=os.environ | {"KUHCRAWL_RATE_LIMIT": "0"}, stdout=DEVNULL, stderr=DEVNULL
    ) as server:
        try:
            yield lambda route, **fields: pool.request(
                "GET", f"http://127.0.0.1:{port}/api/{route}", fields=fields
            ).json()
        finally:
            server.terminate()


def _paragraphs():
    files = [file for name in HANDBOOKS for file in sorted(DOCS.glob(f"debian-handbook/html/{name}/*.html"))]
    if not files:
        print("Skipped: install the Debian packages debian-handbook and python3.11-doc.", file=sys.stderr)
        sys.exit(0)
    pages = [file.read_bytes() for file in files + sorted(DOCS.glob("python3*/html/**/*.html"))]
    pages += [gzip.decompress(file.read_bytes()) for file in sorted(corpus().glob("pages*/*.gz"))]
    texts = [extract_plain_text(page.decode(errors="ignore"), main_content=True) for page in pages]
    texts += [article["text"].replace(".\n", ". ") for article in lines("klexikon.jsonl")]
    pools = {}
    for paragraph in dict.fromkeys(line.strip() for text in texts for line in text.split("\n")):
        if len(paragraph) > 100 and (languages := languages_of(split(paragraph))):
            pools.setdefault(languages[0], []).append(paragraph[:LETTERS])
    return {language: pool for language, pool in pools.items() if len(pool) > 500}
