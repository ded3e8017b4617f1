import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from kuhcrawl.store import sites
from tests.archives import record, response
from tests.conftest import crawl_command
from tests.loopback import html
from tests.waiting import until

PDF = (Path(__file__).parents[1] / "extract/document/files/zoo.pdf").read_bytes()
LATER = "2021-01-01T00:00:00Z"


def stored(store):
    pages = store.db.pages.find()
    return {page["_id"]: (page["title"], page["state"], page["fetched_at"], page.get("private")) for page in pages}


def test_archives_go_through_the_pipelines_and_come_back_from_an_export(store, crawl, cli, web, tmp_path):
    zoo = web.site("zoo.example", {"/": html("Live")})
    packed = gzip.compress(html("Yak", "The yak has long hair.").encode())
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    encoded = "Content-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"
    first = [
        response(zoo.url("/okapi"), html("Okapi, new", "The okapi is shy.", links=["/unseen"]), LATER),
        response(zoo.url("/okapi"), html("Okapi, old", "The okapi is bold.")),
        response(zoo.url("/cut"), html("Cut"))[:-60],
        response(f"<{zoo.url('/yak')}>", chunked, headers=encoded),
        response(zoo.url("/meta"), html("Meta", "Not this.", head="<meta name=robots content=noindex>")),
        response(zoo.url("/header"), html("Header"), headers="X-Robots-Tag: other: none\r\nX-Robots-Tag: noindex"),
        response(zoo.url("/rules"), PDF, headers="Content-Type: application/pdf"),
        response(zoo.url("/robots.txt"), "User-agent: *", headers="Content-Type: text/plain"),
        response(zoo.url("/dodo"), "", LATER, "410 Gone"),
        record("request", zoo.url("/wages"), b"GET /wages HTTP/1.1\r\nAuthorization: Basic YTpi\r\n\r\n"),
        response(zoo.url("/wages"), html("Wages", "Keepers earn well.")),
        response("http://bad.example/", html("Blocked")),
    ]
    second = [response(zoo.url("/okapi"), html("Okapi, older")), response(zoo.url("/dodo"), html("Dodo"))]
    (folder := tmp_path / "archives").mkdir()
    (folder / "1.warc.gz").write_bytes(b"".join(map(gzip.compress, first)))
    (folder / "2.warc").write_bytes(b"".join(second))
    sites.set_rules(store, "bad.example", {"blocked": True})

    crawl("warc", file=folder)
    pages = stored(store)
    assert {key.rpartition("/")[2]: (title, state) for key, (title, state, *_) in pages.items()} == {
        "okapi": ("Okapi, new", "live"),
        "yak": ("Yak", "live"),
        "meta": ("Meta", "noindex"),
        "header": ("Header", "noindex"),
        "rules": ("Satzung für den Streichelzoo", "live"),
        "wages": ("Wages", "live"),
    }
    assert store.db.pages.find_one({"title": "Okapi, new"})["fetched_at"] == datetime(2021, 1, 1, tzinfo=UTC)
    assert [page["title"] for page in store.db.pages.find({"private": True})] == ["Wages"]
    counts = store.db.runs.find_one()["counts"]
    assert (counts["skipped/damaged"], counts["skipped/older"], counts["refused/blocked"]) == (1, 3, 1)
    assert [hit["title"] for hit in json.loads(cli("search", "hair", "--json").stdout)["hits"]] == ["Yak"]

    cli("export", "-o", tmp_path / "own.warc.gz")
    for name in ("pages", "bodies", "marks", "links"):
        store.db[name].delete_many({})
    crawl("warc", file=tmp_path / "own.warc.gz")
    assert stored(store) == pages
    assert not zoo.hits


def test_what_is_no_archive_is_refused(crawl, tmp_path):
    (tmp_path / "a.warc").write_text("<html>")
    assert "has no WARC record" in crawl("warc", file=tmp_path / "a.warc", check=False).stderr
    assert "There is no file" in crawl("warc", file=tmp_path / "b.warc", check=False).stderr


@pytest.mark.slow
def test_a_killed_run_resumes(store, crawl, spawn, tmp_path):
    pages = (response(f"http://zoo.example/{n}", html(f"Goat {n}", f"It has {n} spots.")) for n in range(1500))
    (tmp_path / "goats.warc").write_bytes(b"".join(pages))
    killed = spawn(*crawl_command("warc", file=tmp_path / "goats.warc"))
    until(lambda: store.db.pages.count_documents({}) > 400)
    killed.kill()
    killed.wait()
    assert "Resuming after" in crawl("warc", file=tmp_path / "goats.warc").stderr
    assert store.db.pages.count_documents({"state": "live"}) == 1500
    assert store.db.runs.find_one(sort=[("started_at", -1)])["counts"]["pages"] <= 1300
