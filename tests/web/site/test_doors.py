"""For random facts, rules and audiences, every public door agrees with `standing`. A new door joins `DOORS`."""

import random
import re
from dataclasses import dataclass, replace
from itertools import product

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.moderation import children, explain, tokens
from kuhcrawl.policy.originals import best_first
from kuhcrawl.search import standing
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.index import indexer
from kuhcrawl.store import changes, pictures, results, sites
from tests.extract.page.making import html, prose
from tests.feeds.samples import item, poll, rss

SITES = ("zoo.example", "farm.example", "anna.wordpress.com")
BLOGS = ("a.blogspot.com", "b.blogspot.com", "c.blogspot.com", "d.blogspot.com")
FOLDERS = ("1.0", "2.0")
SCOPES = (*SITES, "wordpress.com", "zoo.example/1.0/", "farm.example/2.0/")
PLACE = '<abbr class="geo" title="52.5;13.4">Berlin</abbr>'
NAME = re.compile(r"zq[a-z]{6}")  # Each page, comment and feed has such a word, which its copies share.


class World:
    """Pages with copies, comments, pictures and feeds, and rules about them, all by chance."""

    def __init__(self, store, run_on, seed):
        self.store, self.run_on, self.chance = store, run_on, random.Random(seed)
        self.names, self.feeds = {}, {}  # By URL.
        self.texts = [self.new_name() for _ in range(8)]
        children.import_list(store, "gambling", "casino;100")
        addresses = [f"http://{site}/{folder}/{n}" for site in SITES for folder in FOLDERS for n in "abc"]
        self.chance.shuffle(addresses)
        self.fetch(0, addresses)
        for site in SITES:
            posts = self.chance.sample([url for url in addresses if site in url], 2)
            comments = {f"{post}#comment-1": self.new_name() for post in posts}
            items = [item(url, name, f"wombat {name}", hours_ago=1) for url, name in comments.items()]
            self.names |= comments
            self.feeds[f"http://{site}/feed"] = self.new_name()
            post = item(f"http://{site}/1.0/post", "News", "See the others.", hours_ago=1)
            poll(store, f"http://{site}/comments/feed", rss(*items))
            poll(store, f"http://{site}/feed", rss(post, title=self.feeds[f"http://{site}/feed"]))
        self.stories = {self.new_name(): [] for _ in range(6)}  # For each name, the posts that tell of it.
        self.cited = {}
        for name, posts in self.stories.items():
            self.cited[name] = self.chance.choice(addresses)
            for site in BLOGS:
                posts.append(f"http://{site}/{name[2:]}")
                text = f"<![CDATA[{name} <a href='{self.cited[name]}'>here</a>]]>"
                poll(store, f"http://{site}/news", rss(item(posts[-1], "News", text, hours_ago=len(self.cited) + 1)))

    def pages(self):
        return sorted(url for url in self.names if "#" not in url)

    def new_name(self):
        return "zq" + "".join(self.chance.choices("bcdfghklmnprtvw", k=6))

    def fetch(self, day, addresses):
        run, chance = self.run_on(day), self.chance
        for url in addresses:
            name = self.names[url] = chance.choice(self.texts)
            head = chance.choice(
                ['<meta name="rating" content="adult">', '<meta name="robots" content="noindex">', *[""] * 8]
            )
            head += f'<meta name="keywords" content="{name}"><meta property="og:image" content="{url}.png">'
            text = f"A wombat called {name} lives in {PLACE}. {'casino' * (name == self.texts[0])}"
            visit = run.visit(url, 410 if day and chance.random() < 0.3 else html([text, *prose(name, 2)], name, head))
            visit.private = chance.random() < 0.2
            run.write(visit)
            pictures.add_users(self.store, {f"{url}.png": [url]})
            pictures.set_image(self.store, urls.key(f"{url}.png"), b"image", url, now())

    def decide(self):
        chance = self.chance
        for scope in SCOPES:
            odds = {"blocked": 0.1, "approved": 0.5, "public": 0.2}
            sites.set_rules(self.store, scope, {rule: chance.random() < odd or None for rule, odd in odds.items()})
        for blog in BLOGS:
            sites.set_rules(self.store, blog, {"approved": blog != BLOGS[0] or None})
        changes.touch_sites(self.store, [*SITES, *BLOGS])

    def judge(self):
        posts = [url for posts in self.stories.values() for url in posts]
        for url in [*self.chance.sample(sorted(self.names), 4), *self.chance.sample(posts, 3)]:
            rule = {"_id": urls.key(url, keep_fragment=True), "reach": "page", "url": url, "site": urls.site(url)}
            rule |= self.chance.choice([{"hidden": True}, {"suitable": False}, {"suitable": True}])
            results.put(self.store, rule)
            results.touch(self.store, rule)

    def allowed(self, audience, among=()):
        keys = {url: urls.key(url, keep_fragment=True) for url in among or self.names}
        judged = standing.of_keys(self.store, list(keys.values()))
        return {url for url, key in keys.items() if judged[key].is_shown_to(audience)}

    def posts(self, audience):
        """Those of the sites' posts, which only their feeds know, that are allowed."""
        keys = {url: urls.key(url) for url in (f"http://{site}/1.0/post" for site in SITES)}
        judged = standing.of_keys(self.store, list(keys.values()))
        return {url for url, key in keys.items() if judged[key].is_shown_to(audience)}

    def best(self, allowed, inside=""):
        """Of each text, the best copy among those that are allowed."""
        pages = list(self.store.db.pages.find({"state": {"$in": ["live", "duplicate"]}}))
        chosen = {url for url in allowed if "#" in url and inside in url}
        for name in self.texts:
            ranked = [page["url"] for page in best_first([page for page in pages if page["title"] == name])]
            chosen.update([url for url in ranked if url in allowed and inside in url][:1])
        return chosen


@dataclass
class View:
    """One audience at the doors."""

    world: World
    audience: Audience
    site: object
    allowed: set

    def get(self, path, **options):
        return self.site.get(path, **options)

    def names(self, addresses):
        return {self.world.names[url] for url in addresses}

    def told(self, path, **parameters):
        return set(NAME.findall(self.get(path, params=parameters).text))

    def sample(self, count=2):
        return self.world.chance.sample(self.world.pages(), count)


def results_and_counts(view):
    for inside in ("", "zoo.example", "farm.example/1.0"):
        answer = view.get("/api/search", params={"q": "wombat", "size": 50, "site": inside}).json()
        best = view.world.best(view.allowed, inside)
        assert sorted(hit["url"] for hit in answer["hits"]) == sorted(best)
        assert answer["total"] == len(best)
        assert set(NAME.findall(str([answer["related"], answer["facets"]]))) <= view.names(best)
        assert sum(count for site, count in answer["facets"].get("site", {}).items() if site in SITES) in (0, len(best))


def suggestions_and_spellings(view):
    for name in view.names(view.sample()):
        expected = {name} & view.names(view.allowed)
        assert view.told("/api/suggest", q=name[:-1]) == expected
        misspelt = view.get("/api/search", params={"q": name[:4] + "x" + name[4:]}).json()
        assert {misspelt["did_you_mean"]} - {None} == expected


def atom_topics_and_maps(view):
    pages = view.names(url for url in view.allowed if "#" not in url)
    assert view.told("/search.atom", q="wombat", size=50) == view.names(view.allowed)
    assert view.told("/topics") == view.told("/map", q="wombat") == pages
    for url in view.sample():
        assert view.get("/map", params={"url": url}).ok == (url in view.allowed)


def pictures_of_results(view):
    pictured = view.world.allowed(view.audience.for_unreviewed())
    for url in view.sample():
        assert view.get("/picture", params={"url": url}).ok == (url in pictured)


def site_pages_and_directory(view):
    rules = sites.rules(view.world.store, SITES)
    held = {url: rules.at(urls.key(url)) for url in view.world.feeds}
    is_curated = view.audience.for_unreviewed().approved_only
    listed = [url for url in held if not held[url].get("blocked") and (held[url].get("approved") or not is_curated)]
    assert view.told("/feeds") == {view.world.feeds[url] for url in listed}
    for site in SITES:
        feeds = {view.world.feeds[url] for url in listed if site in url}
        assert view.told("/site", name=site) == feeds
        has_results = view.world.best(view.allowed, site) or site in str(view.world.posts(view.audience))
        assert view.get("/site", params={"name": site}).ok == bool(feeds or has_results)


def latest_posts_and_timelines(view):
    posts = view.world.posts(view.audience)
    for path in ("/", "/latest", "/latest.atom"):
        assert set(re.findall(r'href="(http[^"]*/post)"', view.get(path).text)) == posts
    timeline = view.get("/api/search", params={"category": "posts"}).json()["timeline"] or {"periods": []}
    older = view.world.allowed(view.audience, [url for found in view.world.stories.values() for url in found])
    assert sum(period["count"] for period in timeline["periods"]) == len(posts) + len(older)


def what_is_rising(view):
    world, found = view.world, view.get("/api/trending").json()
    told = {name: len(world.allowed(view.audience, posts)) for name, posts in world.stories.items()}
    assert {word["text"]: word["sites"] for word in found["words"]} == {name: n for name, n in told.items() if n >= 3}
    cited = {world.cited[name] for name in told if told[name] >= 2}
    assert {link["url"] for link in found["links"]} == cited & view.allowed
    assert view.told("/trending") == {name for name in told if told[name] >= 3} | view.names(cited & view.allowed)


def whole_texts_and_mcp(view):
    def call(tool, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return view.site.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"}).json()

    for url in view.sample():
        assert view.get("/api/page", params={"url": url}).status_code == (200 if url in view.allowed else 404)
        assert bool(call("read", url=url)["result"].get("isError")) == (url not in view.allowed)
    assert call("search", query="wombat")["result"]["structuredContent"]["total"] == len(view.world.best(view.allowed))


def explanations(view):
    if view.audience.signed_in:
        admission = "approved" if view.audience.approved_only else "open"
        config = replace(view.world.store.config, admission=admission, child_safe=view.audience.children)
        best = view.world.best(view.allowed)
        for url in view.sample(8):
            verdict = explain.explain(replace(view.world.store, config=config), url)[0].code
            assert verdict == (
                "in_results" if url in best else "copy_in_results" if url in view.allowed else "not_in_results"
            )


DOORS = (
    results_and_counts,
    suggestions_and_spellings,
    atom_topics_and_maps,
    pictures_of_results,
    site_pages_and_directory,
    latest_posts_and_timelines,
    what_is_rising,
    whole_texts_and_mcp,
    explanations,
)


STRICTEST = [(True, True)]
EVERY_SETTING = list(product([False, True], repeat=2))  # Approved sites only, and for children.


@pytest.mark.parametrize(("seed", "settings"), [(0, STRICTEST), pytest.param(1, EVERY_SETTING, marks=pytest.mark.slow)])
def test_every_door_agrees_with_standing(store, run_on, open_site, seed, settings):
    world = World(store, run_on, seed)
    bearer = {"Authorization": f"Bearer {tokens.create(store, 'reader')}"}
    served = {
        (approved_only, child_safe): open_site(
            admission="approved" if approved_only else "open", child_safe=child_safe, pictures=True, open_text=True
        )
        for approved_only, child_safe in settings
    }
    # The second step changes single pages only, so the rest of the index has to follow by itself.
    for change in (
        world.decide,
        lambda: world.fetch(1, world.chance.sample(world.pages(), 5)),
    ):
        change()
        world.judge()
        indexer.catch_up(store)
        for (setting, site), signed_in in product(served.items(), [False, True]):
            audience = Audience(*setting, signed_in)
            site.headers.pop("Authorization", None)
            site.headers.update(bearer if signed_in else {})
            for door in DOORS:
                door(View(world, audience, site, world.allowed(audience)))
