import hmac
import threading
import xmlrpc.client
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
import requests

from kuhcrawl.feeds import pings
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import pings as stored_pings
from kuhcrawl.store import sites
from kuhcrawl.web.server import serve
from tests.conftest import crawl_command
from tests.feeds.samples import feed, item, poll, rss, track
from tests.loopback import Reply, html
from tests.waiting import free_port, until

KEY = "0123456789abcdef"


@contextmanager
def serving(store, **settings):
    port, stop = free_port(), threading.Event()
    store = replace(store, config=replace(store.config, **settings))
    thread = threading.Thread(target=serve, args=(store, port, stop))
    thread.start()
    try:
        until(lambda: answers(f"http://127.0.0.1:{port}/robots.txt"))
        yield f"http://127.0.0.1:{port}"
    finally:
        stop.set()
        thread.join()


def answers(url):
    try:
        return requests.get(url).ok
    except requests.ConnectionError:
        return False


@pytest.fixture
def base(store):
    with serving(store, open_pings=True) as url:
        yield url


def waiting(store):
    return {ping["url"]: ping["kind"] for ping in stored_pings.waiting(store)}


def titles(base, words):
    return [hit["title"] for hit in requests.get(f"{base}/api/search", {"q": words}).json()["hits"]]


def test_pings_are_kept_coalesced_and_move_the_site(store, base):
    poll(store, "http://known.example/feed", rss())
    sites.set_rules(store, "blocked.example", {"blocked": True})
    rpc = xmlrpc.client.ServerProxy(f"{base}/ping").weblogUpdates
    assert rpc.ping("Bär", "http://known.example/")["flerror"] is False
    assert rpc.extendedPing("B", "http://b.example/", "", "http://b.example/rss", "a|b")["flerror"] is False
    for url in ("c.example", "https://www.c.example/?utm_source=x", "c.example"):
        assert requests.get(f"{base}/ping", {"url": url}).ok
    assert requests.get(f"{base}/ping", {"url": "blocked.example"}).status_code == 403
    assert waiting(store) == {
        "http://known.example/": "any", "http://known.example/feed": "feed",
        "http://b.example/": "any", "http://b.example/rss": "any", "http://c.example/": "any",
    }  # fmt: skip
    assert (track(store, "c.example"), track(store, "blocked.example")) == ("realtime", "slow")


def test_the_ping_of_wordpress(store, base):
    poll(store, "http://anna.example/feed/", rss())
    values = ("Tiere &amp;amp; Pflanzen", "http://anna.example/", "http://anna.example/feed/")
    parameters = "".join(f"<param><value><string>{value}</string></value></param>\n" for value in values)
    call = "<methodCall>\n<methodName>weblogUpdates.extendedPing</methodName>\n"
    call += f"<params>\n{parameters}</params></methodCall>"
    answer = requests.post(f"{base}/ping", f'<?xml version="1.0"?>\n{call}', headers={"Content-Type": "text/xml"})
    assert "<boolean>0</boolean>" in answer.text  # Otherwise it sends a plain ping as well.
    assert waiting(store) == {"http://anna.example/feed/": "feed", "http://anna.example/": "page"}


def test_malformed_pings_get_the_protocols_own_error(store, base):
    def call(body):
        try:
            return xmlrpc.client.loads(requests.post(f"{base}/ping", body).content)[0][0]["flerror"]
        except xmlrpc.client.Fault as fault:
            return fault.faultCode

    def ping(*parameters, method="weblogUpdates.ping"):
        return call(xmlrpc.client.dumps(parameters, method))

    assert [call(""), call("<methodCall>"), call("<a/>"), call("<!DOCTYPE a><a/>")] == [-32700, -32700, -32600, -32600]
    assert [ping("A", "a.example", method="other"), ping("A"), ping("A", 5)] == [-32601, -32602, -32602]
    assert [ping("A", "file:///a"), ping("A", ""), ping("A" * 20_000, "a.example")] == [True] * 3
    for url in ("", "javascript:1", "http://a.example/" + "a" * 3000):
        assert requests.get(f"{base}/ping", {"url": url}).status_code == 400
    assert not waiting(store)


def test_pings_are_limited_per_client_and_per_site(store, monkeypatch):
    monkeypatch.setattr(pings, "MAX_PER_SITE", 3)
    with serving(store, rate_limit=300, open_pings=True) as base:
        same_site = [requests.get(f"{base}/ping", {"url": f"a.example/{n}"}).status_code for n in range(5)]
        many_sites = [requests.get(f"{base}/ping", {"url": f"{n}.example"}).status_code for n in range(60)]
    assert same_site == [200, 200, 200, 429, 429]
    assert many_sites == [200] * 55 + [429] * 5


def test_indexnow_checks_the_key(store, web, base):
    site = web.site("a.example", {f"/{KEY}.txt": f"\ufeff{KEY}\r\n", "/blog/key.txt": KEY, "*": html("Soft 404")})

    def post(*paths, **more):
        body = {"host": "a.example", "key": KEY, "urlList": [site.url(path) for path in paths], **more}
        return requests.post(f"{base}/indexnow", json=body).status_code

    assert requests.get(f"{base}/indexnow", {"url": site.url("/1"), "key": KEY}).status_code == 200
    assert [post("/2", "/3"), post("/blog/4", keyLocation=site.url("/blog/key.txt"))] == [200, 200]
    assert post("/no", key="another-key") == 403
    assert [post("/no", keyLocation=site.url("/blog/key.txt")), post("/no", host="b.example")] == [422, 422]
    assert [post(urlList=[site.url("/no"), "http://b.example/"]), post("/no", key="../key")] == [422, 422]
    assert [post(), post("/no", key=5), requests.post(f"{base}/indexnow", "[").status_code] == [400] * 3
    assert waiting(store) == {site.url(path): "page" for path in ("/1", "/2", "/3", "/blog/4")}
    assert site.fetched.count(f"/{KEY}.txt") == 1


def test_a_ping_is_no_way_round_admission(store):
    store = replace(store, config=replace(store.config, admission="approved", open_pings=True))
    sites.set_rules(store, "good.example", {"approved": True})
    pings.accept(store, ["http://bad.example/feed"])
    poll(
        store,
        "http://bad.example/feed",
        rss(item("/1", "Walrus pills"), item("http://good.example/2", "Walrus casino")),
    )
    poll(store, "http://good.example/feed", rss(item("/1", "Walrus")))
    catch_up(store)
    assert [hit["title"] for hit in search(store, Query("walrus"))["hits"]] == ["Walrus"]


def test_the_resident_worker_serves_pings_and_websub(store, web, base, spawn):
    asked = []

    def hub(hit):
        form = dict(parse_qsl(hit.body.decode()))
        check = {"hub.mode": "subscribe", "hub.topic": form["hub.topic"], "hub.challenge": "<b>"}
        lease = {"hub.lease_seconds": 86_400 if asked else 3}
        asked.append(form | {"echo": requests.get(form["hub.callback"], check | lease).text})
        return Reply(status=202)

    head = f'<atom:link rel="hub" href="{web.site("hub.example", {"/": hub}).url()}"/>'
    site = web.site("a.example", {"/feed": rss(item("/1", "Aardvark"), head=head)})
    site["*"] = lambda hit: html(f"Page {hit.path}", f"Text of the page {hit.path}")
    spawn(*crawl_command("feeds", stay=1), env={"KUHCRAWL_PUBLIC_URL": base})
    requests.get(f"{base}/ping", {"url": site.url("/feed")})
    until(lambda: titles(base, "aardvark"))

    site["/feed"] = rss(item("/2", "Badger"), item("/1", "Aardvark"), head=head)
    for _ in range(30):
        xmlrpc.client.ServerProxy(f"{base}/ping").weblogUpdates.ping("A", site.url("/feed"))
    until(lambda: titles(base, "badger") and not waiting(store))
    assert site.fetched.count("/feed") < 10 and site.fetched.count("/1") == 1
    assert "badger" in requests.get(f"{base}/api/suggest", {"q": "badg"}).text.lower()

    first, renewal = until(lambda: len(asked) == 2 and asked)
    assert first == renewal and (first["echo"], first["hub.topic"]) == ("<b>", site.url("/feed"))
    assert first["hub.secret"] not in str(feed(store, site.url("/feed")))
    callback = first["hub.callback"]
    for title, secret in (("Forged", "wrong"), ("Unsigned", None), ("Capybara", first["hub.secret"])):
        body = rss(item(f"/{title}", title)).encode()
        signature = secret and {"X-Hub-Signature": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}
        assert requests.post(callback, body, headers=signature).status_code == 202
    until(lambda: titles(base, "capybara") and "/Capybara" in site.fetched)
    assert store.db.entries.count_documents({}) == 3

    check = {"hub.mode": "subscribe", "hub.topic": site.url("/feed"), "hub.challenge": "x"}
    for url, change in (
        (callback + "0", {}),
        (callback, {"hub.topic": "other"}),
        (callback, {"hub.mode": "unsubscribe"}),
    ):
        assert requests.get(url, check | change).status_code == 404


def test_by_default_nothing_is_fetched_from_an_unknown_site(store, web):
    sites_by_way = {way: web.site(f"{way}.example", {f"/{KEY}.txt": KEY}) for way in ("ping", "indexnow", "submit")}
    with serving(store) as base:
        answers = [
            requests.request(
                "POST" if way == "submit" else "GET", f"{base}/{way}", params={"url": site.url(), "key": KEY}
            )
            for way, site in sites_by_way.items()
        ]
    assert [(answer.status_code, "editor" in answer.text) for answer in answers] == [
        (200, True),
        (202, True),
        (200, True),
    ]
    assert stored_pings.count_submissions(store) == 3
    assert not waiting(store) and not web.hits
