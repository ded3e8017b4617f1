"""Sites for the crawl tests."""

import random

from tests.loopback import html

_WORDS = ["amber", "birch", "cloud", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty", "knoll", "lagoon"]


def page(name, links=(), head=""):
    """A page whose text is unlike any other's."""
    chance = random.Random(name)
    text = " ".join(chance.choice(_WORDS) + chance.choice(_WORDS) for _ in range(30))
    return html(name, text, links, head)


def flat(name, count, folder="/"):
    """A front page that links to `count` - 1 others."""
    paths = [f"{folder}p{n}" for n in range(1, count)]
    return {"/": page(name, paths)} | {path: page(name + path, ["/"]) for path in paths}


def last_run(store):
    return store.db.runs.find_one(sort=[("started_at", -1)])


def states(store):
    return {page["_id"].split("/", 1)[1]: page["state"] for page in store.db.pages.find()}
