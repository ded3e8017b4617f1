import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from kuhcrawl.daemon.doctor import examine
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.web import metrics
from tests.commands import ROOT
from tests.extract.page.making import html, prose, save
from tests.waiting import free_port, until


def failures():
    return [(finding.check, finding.message) for finding in examine() if finding.state == "failed"]


def test_a_sound_installation_passes(store, cli):
    answer = json.loads(cli("doctor", "--json").stdout)
    assert answer["ok"]
    versioned = {check["check"] for check in answer["checks"] if check["message"].startswith("version")}
    assert versioned == {"MongoDB", "Redis", "Meilisearch"}


def test_each_mistake_is_named_and_no_password(store, cli, monkeypatch):
    store.config.home.mkdir(exist_ok=True)
    node = f"http://kuh:s3cr3t@127.0.0.1:{free_port()}"
    store.config.file.write_text(f'dealy = 2\ntimetable = ["* * * * * fedes"]\nscrapyd_nodes = ["{node}"]')
    monkeypatch.setenv("KUHCRAWL_WORKER", "2")
    monkeypatch.setenv("KUHCRAWL_REDIS_URL", f"redis://:s3cr3t@127.0.0.1:{free_port()}/0")
    done = cli("doctor", check=False)
    assert done.returncode == 1
    for cause in (
        "'dealy' is not a setting. Did you mean 'delay'?",
        "KUHCRAWL_WORKER",
        "'fedes'",
        "scrapyd at",
        "Redis does",
    ):
        assert cause in done.stdout
    assert "s3cr3t" not in done.stdout + done.stderr


def test_the_other_servers_are_checked_while_mongodb_is_away(store, monkeypatch):
    monkeypatch.setenv("KUHCRAWL_MONGO_URI", f"mongodb://127.0.0.1:{free_port()}/")
    monkeypatch.setenv("KUHCRAWL_MEILI_KEY", "wrong")
    assert [check for check, _ in failures()] == ["MongoDB", "Meilisearch"]


def test_health_and_metrics_say_which_server_is_away(store):
    away = replace(store, servers=replace(store.servers, meili_url=f"http://127.0.0.1:{free_port()}"))
    request = SimpleNamespace(app=SimpleNamespace(state=SimpleNamespace(store=away)))
    answer = metrics.healthz(request)
    assert answer.status_code == 503
    assert json.loads(answer.body) == {"ok": False, "mongodb": True, "redis": True, "meilisearch": False}
    assert b'kuhcrawl_server_up{server="meilisearch"} 0.0' in metrics.metrics(request).body


@pytest.mark.parametrize(
    ("indexes", "without", "named"),
    [("kuhcrawl*", None, None), ("kuhcrawl", None, "`kuhcrawl*`"), ("kuhcrawl*", "indexes.swap", "indexes.swap")],
)
def test_a_limited_meilisearch_key_is_tried_as_a_rebuild_would(store, monkeypatch, indexes, without, named):
    actions = "search documents.* settings.* tasks.* stats.get indexes.get indexes.create indexes.delete"
    rights = {"actions": list({*actions.split(), "indexes.swap"} - {without}), "indexes": [indexes], "expiresAt": None}
    engine = engine_of(store)
    monkeypatch.setenv("KUHCRAWL_MEILI_KEY", engine.http.post("keys", rights)["key"])
    assert [(check, named in message) for check, message in failures()] == [("Meilisearch", True)] * bool(named)
    until(lambda: engine.indexes("") == {})


def test_a_missing_contact_is_warned_of_even_with_a_public_address(store, monkeypatch):
    monkeypatch.setenv("KUHCRAWL_PUBLIC_URL", "https://search.example")
    assert any(finding.state == "warning" and "KUHCRAWL_CONTACT" in finding.message for finding in examine())


def test_a_key_that_may_not_ask_for_the_version_indexes_and_searches(store, monkeypatch, cli):
    """It has the actions that the manual names."""
    actions = re.search(r"A key for the indexes .* with the actions (.*) \|", (ROOT / "docs/operating.md").read_text())[
        1
    ]
    rights = {"actions": re.findall(r"`(.*?)`", actions), "indexes": ["kuhcrawl*"], "expiresAt": None}
    assert "version" not in rights["actions"]
    monkeypatch.setenv("KUHCRAWL_MEILI_KEY", engine_of(store).http.post("keys", rights)["key"])
    save(store, {"http://a.example/": html(prose(1))})

    cli("reindex")

    assert json.loads(cli("search", "orchard", "--json").stdout)["total"] == 1
    refused = cli("reindex", check=False, env={"KUHCRAWL_MEILI_KEY": "wrong"})
    assert "turned the key down" in refused.stderr
