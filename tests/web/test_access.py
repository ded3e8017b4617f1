import json
import shutil

import pytest

from kuhcrawl.errors import BadInput
from kuhcrawl.moderation import logins, tokens
from kuhcrawl.store import reports
from tests.web.conftest import Visitor

PASSWORD = "green meadow"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def log_in(site, page, name):
    form = site.get(page).page.css_first("main form")
    csrf = form.css_first("[name=csrf]").attrs["value"]
    return site.post(form.attrs["action"], data={"csrf": csrf, "name": name, "password": PASSWORD})


def test_a_private_engine_shows_a_stranger_only_the_way_in(store, open_site):
    site = open_site(private=True)
    for path in ("/", "/search?q=frog", "/feeds", "/topics", "/map", "/submit", "/picture?url=a", "/no-such-page"):
        assert site.get(path).page.css("input[type=password]"), path
    paths = site.get("/openapi.json", headers=bearer(tokens.create(store, "bot"))).json()["paths"]
    statuses = {path: site.get(path, allow_redirects=False).status_code for path in paths}
    assert {statuses[path] for path in ("/api/search", "/api/page", "/mcp", "/ping", "/indexnow")} == {401}
    assert {path for path, status in statuses.items() if status not in (303, 401)} == {
        "/bot", "/robots.txt", "/healthz", "/metrics", "/websub/{name}",
    }  # fmt: skip
    assert site.get("/healthz").json() == {"ok": True}
    assert [line for line in site.get("/metrics").text.splitlines() if line[0] != "#"] == ["kuhcrawl_up 1.0"]
    assert site.get("/static/site.css").ok
    assert "server_up" in site.get("/metrics", headers=bearer(tokens.create(store, "bot"))).text


def test_a_reader_searches_and_cannot_open_the_console(store, open_site):
    logins.add(store, "anna", PASSWORD, reader=True)
    site = open_site(private=True)
    results = log_in(site, "/search?q=frog", "anna")
    assert results.url == f"{site.base}/search?q=frog"
    assert "for searching" in site.get("/admin/sites").text

    answer = site.get("/api/search?q=frog")
    assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "no-store")
    assert "Access-Control-Allow-Origin" not in answer.headers

    site.post("/admin/logout", data={"csrf": results.page.css_first("footer [name=csrf]").attrs["value"]})
    assert site.get("/api/search?q=frog").status_code == 401
    assert log_in(site, "/admin/login?next=//example.org/", "anna").url == f"{site.base}/"


def test_a_token_opens_no_console_and_ends_when_it_is_revoked(store, open_site):
    logins.add(store, "editor", PASSWORD)
    site = open_site()
    first, second, third = (tokens.create(store, name) for name in ("editor", "bot", "bot"))
    assert "/admin/login" in site.get("/admin", headers=bearer(first)).url
    assert log_in(Visitor(site.base), "/admin/login", "bot").status_code == 401
    assert first not in str([list(store.private[name].find()) for name in store.private.list_collection_names()])

    def statuses():
        return [site.get("/api/search?q=frog", headers=bearer(token)).status_code for token in (first, second, third)]

    tokens.revoke(store, tokens.identifier(second))
    assert statuses() == [200, 401, 200]
    logins.remove(store, "bot")
    assert statuses() == [200, 401, 401]
    with pytest.raises(BadInput, match="No token"):
        tokens.revoke(store, third)


@pytest.mark.slow
def test_the_commands_make_list_and_revoke_tokens(store, cli):
    [token] = cli("user", "token", "Bot").stdout.splitlines()
    assert tokens.owner(store, token) == "bot"
    assert "a reader" in cli("user", "add", "bot", input=PASSWORD).stdout
    [listed] = json.loads(cli("user", "tokens", "--json").stdout)
    cli("user", "revoke", listed["id"])
    assert tokens.owner(store, token) is None


def test_a_full_disk_is_not_healthy(store, open_site, monkeypatch):
    own_servers, local_servers = open_site(), open_site(mongo_uri="")
    monkeypatch.setattr(reports, "free_bytes", lambda store: 10**6)
    assert (own_servers.get("/healthz").json()["disk"], local_servers.get("/healthz").status_code) == (False, 200)
    usage = shutil.disk_usage("/")._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert local_servers.get("/healthz").status_code == 503
