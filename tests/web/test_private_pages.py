"""What is fetched with a login, from the crawl to the searcher."""

import pytest

from kuhcrawl.moderation import tokens
from kuhcrawl.store import hosts
from tests.crawl.sites import page
from tests.feeds.samples import item, rss
from tests.loopback import Reply, html, redirect

ANNOUNCEMENT = '<link rel="alternate" type="application/rss+xml" href="{}">'


@pytest.fixture
def intranet(web, store):
    pages = {
        "/": html("Holiday plans", "Who is away in July.", head=ANNOUNCEMENT.format("/feed")),
        "/feed": rss(item("/bonus", "Holiday bonus"), item("", "Holiday note"), title="Staff news"),
        "/bonus": html("Holiday bonus", "It comes in June."),
        "/admin/accounts": page("accounts"),
    }
    site = web.site(
        "intranet.example", {"*": lambda hit: pages.get(hit.path) if hit.headers["X-Key"] else Reply(status=401)}
    )
    hosts.set_login(store, site.url(""), {"X-Key": "s3cr3t"})
    site.open_to_all = lambda: site.update(pages)
    return site


@pytest.mark.slow
def test_it_is_shown_only_to_those_who_are_known_until_it_is_opened(intranet, store, crawl, cli, open_site):
    crawl("drill", seed=intranet.url())
    crawl("feeds")
    site, token = open_site(), {"Authorization": f"Bearer {tokens.create(store, 'bot')}"}

    def shown(**options):
        total = site.get("/api/search?q=holiday", **options).json()["total"]
        return total, "Staff news" in site.get("/feeds", **options).text

    assert (shown(), shown(headers=token)) == ((0, False), (3, True))
    assert "Holiday plans" in cli("search", "holiday").stdout
    cli("site", "set", intranet.url(), "--public")
    assert shown() == (3, True)
    cli("site", "set", intranet.url(), "--unset", "public", "--unset", "login")
    assert shown() == (0, False)

    intranet.open_to_all()
    crawl("recrawl", all=1)
    crawl("feeds", all=1)
    assert shown() == (3, True)


@pytest.mark.slow
def test_no_address_from_a_stranger_gets_the_login(intranet, web, crawl, open_site):
    accounts = intranet.url("/admin/accounts")
    head = (
        ANNOUNCEMENT.format("/feed")
        + ANNOUNCEMENT.format(accounts)
        + f'<meta property="og:image" content="{accounts}">'
    )
    stranger = web.site("stranger.example", {"/": html("Mine", "A page of my own.", [accounts, "/away"], head)})
    stranger |= {"/away": redirect(accounts), "/feed": rss(item(accounts), item("/away"))}
    by_robots = web.site("robots.example", {"/robots.txt": redirect(accounts), "/": page("robots")})
    by_seed = web.site("seed.example", {"/": redirect(accounts)})
    settings = {"KUHCRAWL_OPEN_PINGS": "1", "KUHCRAWL_PICTURES": "1"}

    seeds = " ".join(site.url() for site in (stranger, by_robots, by_seed, intranet))
    crawl("drill", seed=seeds, offsite=10, env=settings)
    site = open_site(open_pings=True)
    for url in (accounts, stranger.url("/away")):
        site.get("/ping", params={"url": url})
    crawl("feeds", env=settings)

    assert {"/feed", "/away"} < set(stranger.fetched)
    assert set(intranet.fetched) == {"/", "/feed", "/bonus"}


def test_every_fetch_obeys_the_exclusions(web, crawl, store):
    site = web.site("a.example", {"/feed": rss(item("/shop/1"), item("/post")), "*": page("any")})
    site["/post"] = html(
        "Post", head=ANNOUNCEMENT.format("/shop/feed") + '<meta property="og:image" content="/shop/a.png">'
    )
    settings = {"KUHCRAWL_EXCLUDE": "/shop/", "KUHCRAWL_PICTURES": "1", "KUHCRAWL_OPEN_PINGS": "1"}
    crawl("feeds", seed=site.url("/feed"), env=settings)
    assert site.fetched == ["/feed", "/post"]
    assert store.db.feeds.find_one({"url": site.url("/shop/feed")})["error"] == "excluded"
