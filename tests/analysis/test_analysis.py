import csv
import gzip
import io
import json
import re
from datetime import datetime

import pymongo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from lxml import html as lxml_html
from warcio.archiveiterator import ArchiveIterator

from kuhcrawl.analysis import export, render
from kuhcrawl.analysis.report import report
from kuhcrawl.store import reports
from tests.conftest import ROOT
from tests.zoo import FORMULA

MANUAL = (ROOT / "docs/data.md").read_text()


def test_analysts_can_query_report_and_export_a_crawl(zoo, store, servers, cli, tmp_path):
    check_the_manuals_queries(store, servers)
    check_the_report(store, cli, tmp_path)
    check_the_exports(zoo, store, cli, tmp_path)


def check_the_manuals_queries(store, servers):
    queries = re.findall(r"^db\..*", MANUAL, re.MULTILINE)
    assert len(queries) >= 10
    store.db.command("profile", 2)
    try:
        with pymongo.MongoClient(servers.analyst_uri, appname="analyst") as client:
            for query in queries:
                assert list(eval(query, {"db": client.kuhcrawl, "ISODate": datetime.fromisoformat})), query
            for forbidden in (client.kuhcrawl.pages.drop, client.kuhcrawl_private.users.find_one):
                with pytest.raises(pymongo.errors.OperationFailure, match="not authorized"):
                    forbidden()
        plans = list(store.db.system.profile.find({"appName": "analyst", "planSummary": {"$exists": True}}))
    finally:
        store.db.command("profile", 0)
        store.db.system.profile.drop()
    assert len(plans) >= len(queries)
    assert [plan["command"] for plan in plans if "COLLSCAN" in plan["planSummary"]] == []


def check_the_report(store, cli, tmp_path):
    figures = json.loads(cli("report", "--json", "--top", "1", "--html", tmp_path / "report.html").stdout)
    tables = figures["tables"]
    for table in tables.values():
        for name, total in table["total"].items():
            assert isinstance(total, float) or sum(row[name] for row in table["rows"]) == total
    for name in ("epochs", "sites", "languages", "page_states", "platforms"):
        assert tables[name]["total"]["pages"] == figures["run"]["counts"]["pages"] == 3
    assert [row["pages_so_far"] for row in tables["epochs"]["rows"]] == [1, 2, 3]
    assert tables["languages"]["rows"][0] == {"language": "de", "pages": 2, "percent": 66.7}
    assert {row["reason"]: row["urls"] for row in tables["refusals"]["rows"]}["robots"] == 1
    assert tables["errors"]["rows"][0]["reason"] == "http_404"
    assert [(row["platform"], row["feeds"]) for row in tables["platforms"]["rows"]] == [("wordpress", 2)]
    assert tables["feed_encodings"]["total"]["feeds"] == 1
    page = lxml_html.parse(tmp_path / "report.html")
    assert len(page.xpath("//polyline")) == 2
    assert not page.xpath("//script | //@src | //@href")
    assert re.search(r"example\.org +3 +100\.0", cli("report").stdout)
    assert "no run 'nope'" in cli("report", "nope", check=False).stderr
    overview = reports.overview(store)
    assert sum(day["pages"] for day in overview["new_pages"]) == 3
    assert (overview["tracks"]["realtime"], overview["failing_feeds_total"]) == (1, 1)


def check_the_exports(zoo, store, cli, tmp_path):
    lines = cli("export", "--state", "live", "--site", "www.example.org", "--fields", "title,places,places.name").stdout
    assert sorted(json.loads(line)["title"] for line in lines.splitlines()) == [FORMULA, "Okapi"]
    for name in ("pages.csv.gz", "feeds.opml", "pages.warc.gz"):
        cli("export", "-o", tmp_path / name)
    with gzip.open(tmp_path / "pages.csv.gz", "rt", encoding="utf-8-sig", newline="") as file:
        assert {row["url"]: row["title"] for row in csv.DictReader(file)}[zoo.url()] == f"'{FORMULA}"
    assert etree.parse(tmp_path / "feeds.opml").xpath("//outline[@title='Zoo & Co']/@xmlUrl") == [zoo.url("/feed")]
    with (tmp_path / "pages.warc.gz").open("rb") as file:
        responses = (each for each in ArchiveIterator(file, check_digests="raise") if each.rec_type == "response")
        bodies = {each.rec_headers["WARC-Target-URI"]: each.content_stream().read().decode() for each in responses}
    assert bodies == {zoo.url(path): zoo[path] for path in ("/", "/okapi", "/copy")}
    for name in export.COLUMNS:
        export.write(store, export.Choice(name), [], "csv", file := io.BytesIO(), compress=False)
        assert len(list(csv.DictReader(io.StringIO(file.getvalue().decode())))) == store.db[name].count_documents({})
    assert "only pages" in cli("export", "feeds", "--format", "warc", check=False).stderr
    assert "Cannot write" in cli("export", "-o", tmp_path / "no/folder.csv", check=False).stderr


def test_a_report_works_on_an_empty_database_and_keeps_outside_text_as_text(store, capsys):
    assert "No run is stored" in render.html(report(store))
    store.db.feeds.insert_one({"url": "http://a.example/", "state": "live", "encoding": "<b>[red]\x1b[2J"})
    assert "<b>" not in render.html(report(store))
    render.print_tables(report(store))
    assert "<b>[red][2J" in capsys.readouterr().out


@given(st.text("=+-@;\t\n\r \"'a\x00\ud800😀") | st.lists(st.text("=-a")))
def test_no_cell_starts_a_formula_at_whatever_separator_it_is_split(value):
    assert not re.search(r'^\s*[=+\-@]|[;\t\n\r]"*[=+\-@]', export.cell(value))


def test_cells_keep_numbers_and_fit_excel():
    assert export.cell(-3.5) == "-3.5"
    assert len(export.cell("😀" * 40_000).encode("utf-16-le")) <= 2 * export.MAX_CELL


@pytest.mark.parametrize("page", [{}, {"url": 1}, {"url": "u", "state": "odd"}, {"url": "u", "published": "2020"}])
def test_validators_refuse_a_malformed_page(store, page):
    with pytest.raises(pymongo.errors.WriteError, match="validation"):
        store.db.pages.insert_one(page)


def test_the_manual_names_every_validated_field_and_state(store):
    for name in export.COLUMNS.keys() - {"site_links"}:
        section = MANUAL.partition(f"### {name}\n")[2].partition("\n#")[0]
        for field, rule in store.db[name].options()["validator"]["$jsonSchema"]["properties"].items():
            assert [word for word in (field, *rule.get("enum", ())) if f"`{word}`" not in section] == [], name
