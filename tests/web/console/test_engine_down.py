import json
from dataclasses import replace

import pytest

from kuhcrawl.catalogue import log_entries, review, sources
from kuhcrawl.moderation import journal, results
from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import audit
from tests.catalogue.samples import table
from tests.loopback import html
from tests.waiting import free_port
from tests.web.conftest import add_pages

URL = "http://pond.example/newts"


def test_a_command_logs_its_change_and_says_that_it_is_not_yet_searchable(store, cli):
    add_pages(store, {URL: html("Newts", "They swim.")})
    done = cli("result", "hide", URL, "--json", env={"KUHCRAWL_MEILI_URL": f"http://127.0.0.1:{free_port()}"})
    assert json.loads(done.stdout)["searchable"] is False
    assert "saved, and not yet searchable" in done.stderr
    catch_up(store)
    assert search(store, Query("newts"))["total"] == 0
    cli("undo", audit.recent(store, 1)[0]["_id"])
    assert search(store, Query("newts"))["total"] == 1


def test_so_does_the_console_which_offers_to_undo_it(store, log_in):
    add_pages(store, {URL: html("Newts", "They swim.")})
    editor = log_in(store=replace(store, servers=replace(store.servers, meili_url=f"http://127.0.0.1:{free_port()}")))
    csrf = editor.get("/admin/log").page.css_first("[name=csrf]").attrs["value"]
    form = {"csrf": csrf, "url": URL, "decision": "hide"}
    page = editor.post("/admin/results/decide", data=form, headers={"Referer": f"{editor.base}/admin/results"}).page
    assert all(words in page.css_first(".notice").text() for words in ("Hidden", "not yet searchable", "Undo"))
    assert results.target(store, URL)["hidden"]


def test_a_publication_is_logged_even_if_the_wait_for_the_index_is_interrupted(store, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    sources.agree(store, "Zoo", new=True)
    review.receive(store, "Zoo", table("Igel"), "links.csv")
    monkeypatch.setattr(indexer, "is_current", interrupt)
    with pytest.raises(KeyboardInterrupt):
        journal.enter(store, "", log_entries.approved(review.approve(store, "Zoo")))
    assert [entry["action"] for entry in audit.recent(store, 1)] == ["delivery_published"]
