"""The reading steps and a site's bad day, through the real commands."""

import json
import os

from kuhcrawl.moderation.explain import explain
from kuhcrawl.search.query import Query, search
from tests.extract.page.making import html, prose
from tests.loopback import Reply, redirect

HEAD = (
    '<meta name="ICBM" content="52.5, 13.4"><meta name="bk.title" content="Okapis">'
    '<script type="application/ld+json">{"@type": "Zoo", "name": "Zoo"}</script>'
)
SETTINGS = """
from kuhcrawl.settings import *

class Level:
    def process_item(self, visit):
        visit.fields["level"] = "easy"
        return visit

OFF = ["microdata.MicrodataPipeline", "geo.GeoPipeline", "bk.BkPipeline", "dedupe.DedupePipeline"]
ITEM_PIPELINES = ITEM_PIPELINES | {f"pipelines.{name}": None for name in OFF} | {"own_settings.Level": 150}
"""


def summary(store):
    pages = store.db.pages.find(sort=[("_id", 1)])
    return [(page["state"], *(bool(page[name]) for name in ("microdata", "places", "bk"))) for page in pages]


def test_steps_can_be_switched_off_and_own_fields_outlast_a_new_reading(web, crawl, cli, store, tmp_path):
    story = html(prose(1), head=HEAD, around="<nav><a href=/copy>Copy</a></nav>{}")
    site = web.site("a.example", {"/": story, "/copy": story})
    (tmp_path / "own_settings.py").write_text(SETTINGS)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    own = {"SCRAPY_SETTINGS_MODULE": "own_settings", "PYTHONPATH": path}
    everything = [("live", True, True, True), ("duplicate", True, True, True)]

    crawl("drill", seed=site.url(), env=own)
    assert summary(store) == [("live", False, False, False)] * 2
    assert json.loads(cli("reextract", "--json", env=own).stdout)["changed"] == 0
    assert summary(store) == [("live", False, False, False)] * 2

    assert json.loads(cli("reextract", "--json").stdout)["changed"] == 2
    assert summary(store) == everything
    assert [page["fields"] for page in store.db.pages.find()] == [{"level": "easy"}] * 2


def test_a_parked_site_stays_in_the_results_and_unchanged_pages_are_not_read(web, crawl, store):
    paths = [f"/{n}" for n in range(5)]
    menu = "<nav>" + "".join(f"<a href={path}>Page</a>" for path in paths) + "</nav>{}"
    zoo = web.site("zoo.example", {path: html(prose(path), f"Zoo {path}", around=menu) for path in paths})
    farm = web.site("farm.example", {path: html(prose(path + "f"), f"Farm {path}", around=menu) for path in paths})
    parking = web.site("parking.example", {"*": html(["This domain may be for sale."], title="Parked")})
    crawl("drill", seed=f"{zoo.url('/0')} {farm.url('/0')}")
    changed_at = {page["url"]: page["changed_at"] for page in store.db.pages.find()}
    store.db.pages.update_many({"site": "farm.example"}, {"$set": {"author": "Not read again"}})
    store.db.pages.update_one({"url": farm.url("/1")}, {"$set": {"extractor": 0}})

    zoo.update(dict.fromkeys(paths, redirect(parking.url())))
    farm["/2"] = html(prose("news"), "Farm news")
    farm["/3"] = "<title>Just a moment...</title>"
    farm["/4"] = Reply("<title>Just a moment...</title>", 403)
    report = crawl("recrawl", all=1).stdout

    assert search(store, Query("zoo"))["total"] == search(store, Query("farm"))["total"] == 5
    assert "6 stored pages are kept" in report
    assert report.count("bot_check: it shows a bot check") == 2
    told = " ".join(finding.sentence for finding in explain(store, zoo.url("/1")))
    assert "Its stored page is kept" in told and "Pages that are kept meanwhile: 5." in told
    assert store.db.pages.distinct("url", {"author": None, "site": "farm.example"}) == [farm.url("/1"), farm.url("/2")]
    pages = store.db.pages.find({"url": {"$in": list(changed_at)}})
    assert [page["url"] for page in pages if page["changed_at"] != changed_at[page["url"]]] == [farm.url("/2")]


def test_the_summary_and_explain_say_when_a_limit_cuts_a_page(web, crawl, store):
    long_text = html([" ".join(prose(1, 30))] * 100, "Chronicle", around="<nav><a href=/short>Short</a></nav>{}")
    site = web.site("a.example", {"/": long_text, "/short": html(prose(2))})
    assert "too long to be read whole" in crawl("drill", seed=site.url()).stdout
    codes = [[finding.code for finding in explain(store, site.url(path))] for path in ("/", "/short")]
    assert ["cut" in found for found in codes] == [True, False]
