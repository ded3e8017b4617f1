"""An index that an older version has built is rebuilt."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import orjson
import pytest

from kuhcrawl.errors import Unreachable
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.engine import Schema
from kuhcrawl.search.engines.meilisearch.engine import Meilisearch
from kuhcrawl.search.engines.meilisearch.http import SEARCH_SECONDS
from kuhcrawl.search.index import indexer, schema
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import changes

# The schema of an older index, and a document as it was written.
RELEASED = Schema(
    ("head", "body", "muted", "typed", "sounds"),
    ("language", "topic", "category", "source", "country", "age", "year", "analyser", "approved", "hosts", "date",
     "lat", "lon", "held"),
    ("date", "prior", "arrived"),
)  # fmt: skip
DOCUMENT = {
    "url": "http://a.example/", "site": "a.example", "hosts": ["a.example", "example"], "approved": False,
    "title": "Igel", "description": "", "text_in": "pages", "language": "de", "age": 0, "prior": 500, "analyser": "de",
    "head": "igel;", "body": "roll;", "weights": "R>", "ends": "$%", "forms": "!!", "subject": "igel", "muted": "",
    "typed": "igel;", "sounds": "0ikel;",
}  # fmt: skip


@pytest.mark.only_meilisearch
def test_an_older_index_says_so_and_is_then_rebuilt(engine, store):
    engine.page("a", "Igel", "Igel rollen")
    changes.clear(store, changes.pending(store, 10))
    old = engine_of(store)
    settings = {"searchableAttributes": RELEASED.searchable, "filterableAttributes": RELEASED.filterable}
    old.wait(old.index(live_index(store)).update_settings(settings))
    old.write(live_index(store), [orjson.dumps(DOCUMENT | {"id": identifier("a.example/")})])()

    assert not schema.is_current(store)
    with pytest.raises(Unreachable, match="being built"):
        search(store, Query("Igel"))

    indexer.catch_up(store)
    assert search(store, Query("Igel", format="html"))["facets"]["format"] == {"html": 1}


@pytest.mark.parametrize("has_cutoff", [False, True])
def test_a_newer_meilisearch_may_not_stop_ranking_before_our_time_out(has_cutoff):
    settings = {}
    task = {"uid": 1, "taskUid": 1, "indexUid": "a", "status": "succeeded", "type": "settingsUpdate"}
    known = {"searchCutoffMs": None} if has_cutoff else {}  # The one answer also stands for the settings.
    answer = json.dumps(task | known | {"enqueuedAt": "2026-01-01T00:00:00.000000Z"}).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer)

        def do_PATCH(self):
            settings.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.do_GET()

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        Meilisearch(f"http://127.0.0.1:{server.server_port}", "key").create("a", RELEASED, "stamp")
        server.shutdown()
    assert (settings.get("searchCutoffMs", 0) > SEARCH_SECONDS * 1000) == has_cutoff
