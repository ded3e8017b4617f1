"""The console as it is deployed: behind an https proxy, and with only approved sites shown."""

import http.client
from urllib.parse import urlsplit

from kuhcrawl.moderation import logins
from tests.certificates import server_context
from tests.loopback import Reply, html
from tests.waiting import until
from tests.web.conftest import TABLE, Visitor
from tests.web.console.conftest import PASSWORD, Editor


def forward(hit, base):
    """What nginx or Caddy does: plain HTTP to the site, under the public host's name."""
    headers = {**hit.headers, "X-Forwarded-Proto": "https"}
    connection = http.client.HTTPConnection(urlsplit(base).netloc)
    connection.request(hit.method, hit.path, hit.body, headers)
    answer = connection.getresponse()
    kept = {name.title(): value for name, value in answer.getheaders() if name != "content-length"}
    reply = Reply(answer.read(), answer.status, kept)
    connection.close()
    return reply


def test_the_console_works_behind_an_https_proxy(open_site, store, content, web, tmp_path):
    logins.add(store, "editor", PASSWORD)
    certificate = tmp_path / "proxy.pem"
    proxy = web.site("localhost", tls=server_context("localhost", certificate))
    public = f"https://localhost:{proxy.port}"
    inner = open_site(public_url=public, trusted_proxies=("127.0.0.1",))
    proxy["*"] = lambda hit: forward(hit, inner.base)

    def behind_proxy(address):
        editor = Editor(public)
        editor.trust_env, editor.verify = False, str(certificate)
        editor.headers["X-Forwarded-For"] = address
        return editor

    stranger = behind_proxy("203.0.113.7")
    csrf = stranger.get("/admin/login").page.css_first("[name=csrf]").attrs["value"]
    guesses = [stranger.post("/admin/login", data={"csrf": csrf, "name": "a", "password": "b"}) for _ in range(6)]
    assert guesses[-1].status_code == 429

    editor = behind_proxy("203.0.113.8")  # The proxy's other clients are not locked out.
    asked_for = "/admin/results?q=volcano&ui=de"
    assert editor.log_in(asked_for).url == public + asked_for
    [cookie] = editor.cookies
    assert (cookie.secure, cookie.path) == (True, "/")
    assert "ausgeblendet" in editor.submit(asked_for, "/results/decide", "Ausblenden")
    assert editor.last.url == public + asked_for
    assert editor.titles("/search?q=volcano") == []
    assert editor.get("/admin/").url == f"{public}/admin"
    assert editor.log_in("/admin/login?next=https://other.example/").url == f"{public}/admin"


def test_a_whole_round_with_only_approved_sites(log_in, store, web):
    editor = log_in(admission="approved")
    visitor = Visitor(editor.base)
    pond = web.site("pond.example", {"/": html("Newts", "They swim.", ["/eggs"]), "/eggs": html("Newt eggs")})

    visitor.post("/submit", data={"url": pond.url()})
    assert visitor.titles("/search?q=newt") == []
    assert "Site approved" in editor.submit("/admin/submitted", "/submitted/accept")
    run = editor.last.page.css_first(".notice a").attrs["href"]
    until(lambda: "Finished" in editor.get(run).text)
    until(lambda: sorted(visitor.titles("/search?q=newt")) == ["Newt eggs", "Newts"])

    partner = "/admin/partners/show?name=Zoo"
    editor.submit("/admin/partners", "/partners/add", name="Zoo")
    editor.submit(partner, "/partners/upload", files={"file": ("links.csv", TABLE.encode())})
    assert visitor.titles("/search?q=Robbe") == []
    editor.submit(partner, "/partners/approve")
    assert visitor.titles("/search?q=Robbe") == ["Der Eisbär"]

    editor.submit("/admin/sites?site=pond.example", "/sites/approve", "Withdraw")
    answer = visitor.get("/api/search?q=newt").json()
    assert (answer["total"], answer["facets"]["site"], visitor.get("/api/suggest?q=new").json()[1]) == (0, {}, [])
    assert "its site is not approved" in editor.get(f"/admin/explain?url={pond.url()}").text
    editor.submit("/admin/log", "/log/undo")
    assert len(visitor.titles("/search?q=newt")) == 2
