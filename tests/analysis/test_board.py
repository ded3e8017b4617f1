import json
from datetime import timedelta

from selectolax.lexbor import LexborHTMLParser

from kuhcrawl.clock import now
from kuhcrawl.ingest import pages
from kuhcrawl.model.queries import Outcome
from kuhcrawl.store import queries
from tests.loopback import html
from tests.moderation.conftest import command  # noqa: F401
from tests.web.conftest import MARKUP, add_pages

FOUND, NOTHING = Outcome(True, True, None, {}), Outcome(False, False, "empty", {})


def test_a_boards_report_covers_its_period_and_names_no_rare_query(store, command, monkeypatch, tmp_path):  # noqa: F811
    today = now()
    monkeypatch.setattr(queries, "now", lambda: today - timedelta(days=50))
    for query in 3 * ["frog", "last winter"]:
        queries.count_search(store, query, FOUND)
    monkeypatch.setattr(queries, "now", lambda: today)
    for query, outcome in [
        *4 * [("frog", FOUND)],
        *2 * [("last winter", FOUND)],
        *3 * [(MARKUP, NOTHING)],
        (None, NOTHING),
    ]:
        queries.count_search(store, query, outcome)
    for rank in (1, 1, 9):
        queries.count_click(store, "frog", rank)
    add_pages(store, {f"http://pond.example/{n}": html(f"Frog {n}", f"It has {n} spots.") for n in range(4)})
    add_pages(store, {"http://pond.example/0": html("Frog", "Gone.", head='<meta name="robots" content="noindex">')})
    pages.remove(store, ["pond.example/1"], "http_410")

    since = f"{today - timedelta(days=40):%Y-%m-%d}"
    tables = json.loads(command("report", "--since", since, "--json"))["tables"]
    total = {"searches": 10, "percent_found": 60, "percent_clicked": 50, "new_pages": 2, "lost_pages": 2}
    assert (tables["periods"]["total"], tables["periods"]["rows"][0]["week"]) == (total, since)
    assert tables["frequent_searches"]["rows"] == [{"query": "frog", "searches": 4}, {"query": MARKUP, "searches": 3}]
    assert tables["ranks"]["rows"] == [{"rank": "1", "clicks": 2}, {"rank": "lower", "clicks": 1}]

    monkeypatch.chdir(tmp_path)
    command("report", "--since", since, "--html")
    page = LexborHTMLParser((tmp_path / "report.html").read_text())
    assert [figure.text() for figure in page.css("dd")] == ["10", "60.0%", "50.0%", "2", "2"]
    assert (len(page.css("svg[role=img]")), page.css("img")) == (3, [])
    assert "winter" not in page.text()
