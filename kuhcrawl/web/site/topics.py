"""The front page and the topic tree, where searchers begin without a query."""

from dataclasses import dataclass, field

from fastapi import APIRouter, Request, Response

from kuhcrawl.catalogue.topics import tree
from kuhcrawl.search import query
from kuhcrawl.search.filters import POSTS
from kuhcrawl.store import Store, topics
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, render
from kuhcrawl.web.site.api import Asked, Parameters

router = APIRouter()

FRONT_PAGE_TOPICS = 12
FRONT_PAGE_POSTS = 6
MAX_TAGS = 100


@dataclass
class Topic:
    name: str
    count: int
    children: list["Topic"] = field(default_factory=list)


@router.get("/", **described("The front page"))
def front(request: Request, store: TheStore, asked: Asked) -> Response:
    counts = _counts(request, store, asked)
    parents = topics.expansions(store).parents
    # The editors' main topics go before their other ones, and those before the tags that feeds have made up.
    ranked = sorted(counts, key=lambda topic: (topic not in parents, bool(parents.get(topic))))
    shown = {name: counts[name] for name in sorted(ranked[:FRONT_PAGE_TOPICS])}
    who = asked.query(request)
    of_posts = query.Query(category=POSTS, lang=who.lang, age=who.age, signed_in=who.signed_in, size=FRONT_PAGE_POSTS)
    are_mere_tags = 2 * len(shown.keys() & parents.keys()) <= len(shown)
    return render(request, "front.html", topics=shown, posts=query.newest(store, of_posts), posts_first=are_mere_tags)


@router.get("/topics", **described("The tree of topics"))
def topic_tree(request: Request, store: TheStore, asked: Asked) -> Response:
    """The editors' topics that have results, and below them the most used of the other tags."""
    unplaced = {name.casefold(): Topic(name, count) for name, count in _counts(request, store, asked).items()}
    root = Topic("", 0)
    path = [root]  # The topics above the one at hand.
    for depth, name in tree(topics.expansions(store)):
        topic = Topic(name, unplaced.pop(name.casefold(), root).count)
        del path[depth + 1 :]
        if topic.count:
            path[-1].children.append(topic)
        path.append(topic)
    tags = {tag.name: tag.count for tag in list(unplaced.values())[:MAX_TAGS]}
    return render(request, "topics.html", tree=root.children, tags=tags)


def _counts(request: Request, store: Store, asked: Parameters) -> dict[str, int]:
    chosen = asked.query(request)
    return query.topics(store, chosen.lang, chosen.age, chosen.signed_in)
