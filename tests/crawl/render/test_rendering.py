"""Real single-page sites, crawled with a real Chromium."""

import json
import socket

import psutil
import pytest

from benchmarks.webs import apps
from tests.loopback import Reply, html, redirect

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

ANIMALS = {
    "goat": "Goats climb on everything that stands in the paddock, and nibble at the bark of young apple trees. ",
    "donkey": "A donkey carries the milk churns down to the village each morning, whatever the weather may be. ",
}
WELCOME = "Welcome to our little farm in the hills, where children may help with feeding on every day of the week. "


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return apps.install(tmp_path_factory.mktemp("apps"))


def texts(front_page):
    return {name: text * 3 for name, text in (ANIMALS | {front_page: WELCOME}).items()}


def shell(script):
    return f'<!doctype html><title>App</title><div id="app"></div><script>{script}</script>'


def writes(text):
    return f"document.getElementById('app').innerHTML = '<h1>Written</h1><p>' + {text} + ' {WELCOME * 2}</p>';"


def stored(store):
    return {page["url"]: page for page in store.db.pages.find({"state": "live"})}


def test_docsify_and_react_sites_are_read_politely_and_recrawls_remember(store, web, crawl, cli, packages):
    manual = web.site("manual.example", apps.docsify_site(packages, texts("README")))
    farm = web.site("farm.example", apps.react_site(packages, texts("farm")), address="127.0.0.2")
    seeds = f"{manual.url()} {farm.url()}"

    plain = crawl("drill", seed=seeds, check=False)
    assert "-a render=1" in plain.stdout + plain.stderr
    assert not stored(store)
    assert "--render" in cli("explain", farm.url()).stdout

    web.hits.clear()
    crawl("drill", seed=seeds, render=1, env={"KUHCRAWL_DELAY": "0.2"})
    assert {"/docsify.js", "/_sidebar.md", "/goat.md"} <= set(manual.fetched)
    for site in (manual, farm):
        resources = [path for path in site.fetched if "." in path]
        assert len(resources) == len(set(resources))
        assert not {"/photo.jpg", "/theme.css", "/favicon.ico"} & set(resources)
        assert all(hit.headers["User-Agent"].startswith("kuhcrawl/") for hit in site.hits)
    assert min(web.gaps() + web.gaps("127.0.0.2")) >= 0.2
    pages = {page["url"]: page for page in store.db.pages.find()}
    chapters = {manual.url(path) for path in ("/", "/#/goat", "/#/donkey")}
    assert set(pages) == chapters | {farm.url(path) for path in ("/", "/animals/goat", "/animals/donkey")}
    assert "milk churns" in pages[manual.url("/#/donkey")]["text"]
    assert "apple trees" not in pages[manual.url("/#/donkey")]["text"]
    assert "JavaScript" not in pages[farm.url("/animals/goat")]["text"]

    farm["/api/goat.json"] = Reply(json.dumps({"title": "The goat", "text": "Our goat has had triplets. " + WELCOME}))
    crawl("recrawl", seed=farm.url("/animals/goat"))
    assert json.loads(cli("search", "triplets", "--json").stdout)["hits"][0]["url"] == farm.url("/animals/goat")


def test_a_page_reaches_nothing_but_what_the_guards_allow(store, web, crawl, cli):
    with socket.create_server(("127.0.0.3", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.3", 0))
        private, stun = (f"127.0.0.3:{listener.getsockname()[1]}" for listener in (tcp, udp))
        other = web.site("other.example", {"/secret": "Only for its own pages"})
        site = web.site("app.example", {"/robots.txt": "User-agent: *\nDisallow: /closed", "/closed": "no"})
        site["/hop"] = redirect(f"http://{private}/", 302)
        site["/huge"] = "x" * 200_000
        site["/graphql"] = lambda hit: f"echo {hit.body.decode()}"
        site["/worker.js"] = apps.served(f"new WebSocket('ws://{private}/')", "text/javascript")
        site["/"] = shell(f"""
            const attempt = (work) => Promise.resolve().then(work).catch(() => "refused");
            const read = (url, options) => attempt(() => fetch(url, options).then((answer) => answer.text()));
            attempt(() => new WebSocket("ws://{private}/"));
            attempt(() => new Worker("/worker.js"));
            attempt(() => navigator.serviceWorker.register("/service.js"));
            attempt(() => navigator.sendBeacon("/beacon", "seen"));
            attempt(() => window.open("http://{private}/"));
            document.head.insertAdjacentHTML("beforeend", '<link rel=preconnect href="http://{private}">');
            document.body.insertAdjacentHTML("beforeend", '<iframe></iframe><video src="/film.mp4" autoplay></video>');
            attempt(async () => {{
              const peer = new frames[0].RTCPeerConnection({{iceServers: [{{urls: "stun:{stun}"}}]}});
              peer.createDataChannel("");
              await peer.setLocalDescription();
            }});
            Promise.all([
              read("http://{private}/"), read("/closed"), read("/hop"), read("/huge"), read("{other.url("/secret")}"),
              read("{other.url("/report")}", {{method: "POST"}}), read("/graphql", {{method: "POST", body: "goats"}}),
            ]).then((answers) => {{ {writes("answers.join(' ')")} }});""")

        cli("site", "set", "app.example", "--render")
        crawl("drill", seed=site.url(), env={"KUHCRAWL_MAX_BODY_BYTES": "100000"})

        assert "refused " * 6 + "echo goats" in stored(store)[site.url()]["text"]
        assert set(site.fetched) - {"/worker.js"} == {"/", "/hop", "/huge", "/graphql"}
        assert other.fetched == ["/secret"]
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_bad_page_or_a_dead_browser_costs_no_other_page(store, web, crawl):
    killed = []

    def kill_the_browser(hit):
        if not killed:
            ours = psutil.Process().children(recursive=True)
            killed.extend(process for process in ours if "MAP * ~NOTFOUND" in " ".join(process.cmdline()))
            for process in killed[:1]:
                process.kill()
        return "survivor"

    links = ["/endless", "/greedy", "/moved", "/killer", "/late", "/shadow", "/forbidden"]
    site = web.site("app.example", {"/": html("Home", WELCOME * 3, links), "/kill": kill_the_browser, "*": "1"})
    site["/robots.txt"] = "User-agent: *\nDisallow: /static"
    site["/endless"] = shell("for (;;);")
    site["/greedy"] = shell(writes("'greedy'") + "for (let n = 0; n < 300; n++) fetch('/data/' + n);")
    site["/moved"] = shell("location.href = '/arrived';")
    site["/arrived"] = html("Arrived", ANIMALS["goat"] * 3)
    site["/killer"] = shell(f"fetch('/kill').then((answer) => answer.text()).then((word) => {{ {writes('word')} }});")
    site["/late"] = shell(f"setTimeout(() => {{ {writes(repr('latecomer'))} }}, 1500);")
    site["/shadow"] = shell(f"app.attachShadow({{mode: 'open'}}).innerHTML = '<p>{ANIMALS['donkey'] * 3}</p>';")
    site["/forbidden"] = '<!doctype html><div id="app"></div><script src="/static/app.js"></script>'

    summary = crawl("drill", seed=site.url(), render=1).stdout

    pages = {page["url"].rpartition("/")[2]: page["text"] for page in store.db.pages.find()}
    assert set(pages) == {"", "greedy", "arrived", "killer", "late", "shadow"}
    assert killed
    assert "survivor" in pages["killer"]
    assert "latecomer" in pages["late"]
    assert "milk churns" in pages["shadow"]
    assert len({path for path in site.fetched if path.startswith("/data/")}) == 200
    assert "render_timeout" in summary
    assert "render_forbidden" in summary
