import re

from kuhcrawl.moderation import logins
from kuhcrawl.store import users
from kuhcrawl.web.app import create_app
from kuhcrawl.web.console.routes import ROUTERS
from tests.web.conftest import Visitor

PASSWORD = "green meadow"


def send(visitor, path, page=None, **fields):
    csrf = visitor.get(page or path).page.css_first("[name=csrf]").attrs["value"]
    return visitor.post(path, data={"csrf": csrf, **fields})


def test_the_printed_link_creates_the_first_login_once(open_site, store, capsys):
    site = open_site()
    [link] = re.findall(r"/admin/setup\S+", capsys.readouterr().err)
    assert "no login yet" in site.get("/admin").text
    assert send(site, "/admin/setup?token=guess", name="a", password=PASSWORD).status_code == 403
    assert "too short" in send(site, link, name="Editor", password="short").text
    assert send(site, link, name="Editor", password=PASSWORD).url == f"{site.base}/admin"
    assert send(Visitor(site.base), link, name="second", password=PASSWORD).status_code == 403
    assert users.names(store) == ["editor"]

    stored = str([list(store.private[name].find()) for name in store.private.list_collection_names()])
    assert "$argon2id$" in stored
    assert PASSWORD not in stored
    assert site.cookies["kuhcrawl_session"] not in stored
    open_site()
    assert "setup" not in capsys.readouterr().err


def test_no_console_route_works_without_a_login_or_without_its_csrf_token(open_site, store):
    logins.add(store, "editor", PASSWORD)
    editor = open_site()
    stranger = Visitor(editor.base)
    assert editor.post("/admin/login", data={"name": "editor", "password": PASSWORD}).status_code == 403
    send(editor, "/admin/login", name="editor", password=PASSWORD)
    foreign = stranger.get("/admin/login").page.css_first("[name=csrf]").attrs["value"]
    routes = [route for router in ROUTERS for route in router.routes]
    assert len(routes) > 30
    for route in routes:
        [method], path = route.methods, "/admin" + route.path
        assert stranger.request(method, path, data={"csrf": foreign}).url.startswith(f"{editor.base}/admin/login"), path
        if method == "POST":
            assert editor.post(path, data={"csrf": foreign}).status_code == 403, path
    assert store.db.audit.count_documents({}) == 0
    assert not any(path.startswith("/admin") for path in create_app(store).openapi()["paths"])

    for route in routes:  # Nor does an empty form break one.
        if route.methods == {"POST"}:
            assert send(editor, "/admin" + route.path, "/admin/spam").status_code == 200, route.path

    cookie = editor.cookies["kuhcrawl_session"]
    send(editor, "/admin/logout", "/admin/log")
    assert logins.session(store, cookie) is None


def test_wrong_passwords_are_throttled_and_right_ones_are_not(open_site, store):
    logins.add(store, "editor", PASSWORD)
    site = open_site()
    assert all(send(site, "/admin/login", name="editor", password=PASSWORD).ok for _ in range(6))
    statuses = [send(site, "/admin/login", name=f"name{n}", password="wrong").status_code for n in range(6)]
    assert statuses == [401] * 5 + [429]
    assert send(site, "/admin/login", name="editor", password=PASSWORD).status_code == 429


def test_the_user_command_sets_passwords_and_ends_sessions(cli, store):
    logins.add(store, "editor", "the former one")
    session = logins.open_session(store, "editor")
    cli("user", "add", "Editor", input=f"{PASSWORD}\r\n")
    assert logins.verify(store, "editor", PASSWORD)
    assert logins.session(store, session) is None
    assert "too short" in cli("user", "add", "other", input="", check=False).stderr
    cli("user", "remove", "editor")
    assert cli("user", "list", "--json").stdout.strip() == "[]"
