"""What kind of feed a feed is, and whether it only repeats others."""

import re
from collections.abc import Sequence
from operator import itemgetter

from kuhcrawl import urls
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.urls import scopes

_COMMENTS = r"comments|kommentare?|kommentarer|kommentit|commentaires|comentarios|commenti|reacties|комментари\w+"
_COMMENTS_TITLE = re.compile(
    rf"^(?:{_COMMENTS})(?::| (?:on|for|zu|für|til|till|sur|pour|en|para|a|per|op|voor|к|на|artikkeliin|kohteelle)\b)"
    rf"|(?:[»:|–-] ?|^)(?:recent |latest |all )?(?:{_COMMENTS})(?:[ -]?(?:feed|rss|atom))?$"
    rf"|\b(?:{_COMMENTS})[ -]?(?:feed|flöde|strøm|syöte)|kommenttien"
    rf"|\b(?:flux|feed|rss|лента) (?:\w+ ){{0,2}}(?:{_COMMENTS})",
    re.IGNORECASE,
)
_COMMENTS_URL = re.compile(r"[/=_.-]comments?(?:[/.&?]|[_-]?(?:feed|rss|atom)|$)|withcomments=1", re.I)
_COMMENT_ANCHOR = re.compile(r"#(?:(?:div-)?comment(?!s)|c\d+$|kommentar)|[?&]showComment=", re.IGNORECASE)
_COMMENT_PAGE = re.compile(r"(?<=/)comment-page-\d+/|/comment-page-\d+$|[?&](?:showComment|cpage)=\d+$")
_BLOG_SOFTWARE = re.compile(
    r"wordpress|blog|ghost|tumblr|typepad|movable ?type|jekyll|hugo|hexo|pelican|serendipity|dotclear|substack|medium"
    r"|textpattern|livejournal|eleventy",
    re.IGNORECASE,
)
_RANDOM = re.compile(
    r"(?<==)[^&]*|(?<=\?)[^&=]+$|\b\d+\b|(?=[a-z]*\d)[a-z\d]{6,}|[a-z]{8,}|\b[a-f\d]{4}\b", re.IGNORECASE
)


def is_comment(url: str) -> bool:
    return _COMMENT_ANCHOR.search(url) is not None


def speaks_for(feed: FeedRecord, url: str) -> bool:
    """A feed belongs to the site that serves it, and to those whose pages declare it as theirs."""
    server = urls.site(feed.get("served_from") or feed["url"])
    return server in scopes.owners(urls.key(url)) or urls.site(url) in feed.get("declared_by", ())


def home_of(feed: FeedRecord) -> str:
    """The page on which a feed hangs, and so do its items that have no address of their own."""
    home = feed.get("home")
    if home and speaks_for(feed, home):
        return urls.without_anchor(home)
    return urls.origin(feed.get("served_from") or feed["url"]) + "/"


def page_of_part(url: str) -> str | None:
    """The key of the page that an address with an anchor is a part of.

    >>> page_of_part("http://blog.example/post/comment-page-2/#comment-7"), page_of_part("http://blog.example/post/")
    ('blog.example/post/', None)
    """
    page = urls.without_anchor(url)
    return urls.key(_COMMENT_PAGE.sub("", page)) if page != url else None


def category(url: str, title: str, generator: str = "", links: Sequence[str] = ()) -> str:
    """`comments`, `blog` or `feed`, from what a feed says of itself and where its entries lead."""
    path = url[len(urls.origin(url)) :]
    if _COMMENTS_URL.search(path) or _COMMENTS_TITLE.search(title) or sum(map(is_comment, links)) * 2 > len(links):
        return "comments"
    on_platform = urls.sites.platform(urls.site(url)) and not urls.sites.is_social(url)
    named_so = re.search(r"blog|блог|» feed$", f"{url} {title}", re.IGNORECASE)
    return "blog" if on_platform or named_so or _BLOG_SOFTWARE.search(generator) else "feed"


def shape(url: str) -> str:
    """A feed's key without the parts that could be made up anew for each visitor.

    >>> shape("http://example.org/feed/8f3a9c21.xml?visitor=17")
    'example.org/feed/*.xml?visitor=*'
    """
    host, _, rest = urls.key(url).partition("/")
    return f"{host}/{_RANDOM.sub('*', rest)}"


def repeated(feed: FeedRecord, entries: Sequence[EntryRecord], others: Sequence[FeedRecord]) -> FeedRecord | None:
    """The feed among `others` that makes `feed`, whose entries these are, needless.

    One feed of the same site must carry all its own entries, as far back as that feed reaches. Entries about other
    sites must each be carried by that feed or by one of their own site, so a source never yields to its aggregator.
    Nor does a main feed yield to a category feed that merely had the newest post first.
    """
    live = sorted((other for other in others if other["state"] == "live"), key=rank, reverse=True)
    own = [entry for entry in entries if entry["site"] == feed["site"]]
    foreign = [entry for entry in entries if entry["site"] != feed["site"]]
    sources = {entry["_id"]: _own_feed(entry, live) for entry in foreign}
    if not own and sources and all(sources.values()):
        return next(iter(sources.values()))
    for other in live:
        missing = [entry for entry in entries if other["url"] not in entry["feeds"] and not sources.get(entry["_id"])]
        is_above = other["site"] == feed["site"] and (rank(other) > rank(feed) or _plainness(other) > _plainness(feed))
        if is_above and len(missing) < len(entries) and all(_is_beyond_reach(entry, other) for entry in missing):
            return other
    return None


def rank(feed: FeedRecord) -> tuple[int, tuple[bool, int], float]:
    """Of two feeds that repeat each other the higher stays: more entries, then the plainer URL, then the older."""
    return len(feed.get("items", ())), _plainness(feed), -feed["first_seen"].timestamp()


def is_same_feed(one: FeedRecord, other: FeedRecord) -> bool:
    """One feed under two made-up URLs, as opposed to two feeds that share entries."""
    if any(one.get(name) != other.get(name) for name in ("format", "title")):
        return False
    if shape(one["url"]) != shape(other["url"]):
        return False
    # Read at different times, the later one begins with new posts, and may have dropped as many old ones.
    earlier, later = (list(feed["items"].values()) for feed in sorted((one, other), key=itemgetter("polled_at")))
    if not earlier or earlier[0] not in later or len(later) < len(earlier):
        return False
    shared = later[later.index(earlier[0]) :]
    return shared == earlier[: len(shared)]


def _own_feed(entry: EntryRecord, feeds: Sequence[FeedRecord]) -> FeedRecord | None:
    """The first of these feeds that is on the entry's site and carries it."""
    return next((feed for feed in feeds if feed["site"] == entry["site"] and feed["url"] in entry["feeds"]), None)


def _is_beyond_reach(entry: EntryRecord, feed: FeedRecord) -> bool:
    """Whether the entry is older than all that the feed holds."""
    return bool(feed["oldest"] and entry["published"] and entry["published"] < feed["oldest"])


def _plainness(feed: FeedRecord) -> tuple[bool, int]:
    """A blog's feed of all comments goes before that of one post, whose URL may be shorter."""
    return _COMMENTS_URL.search(feed["_id"]) is not None, -len(feed["_id"])
