"""The stored records of feeds, their entries, pings and WebSub subscriptions.

No field is marked as required, because queries often ask for a few fields only, and a change names only what it sets.
"""

from datetime import datetime
from typing import Literal, TypedDict

from kuhcrawl.model import Document

FeedState = Literal["new", "live", "duplicate", "not_a_feed", "failing", "forbidden", "gone", "recorded", "removed"]
UNFOLLOWED = ("recorded", "removed")  # Feeds in these states are known, and never polled.
ENDED = ("gone", "not_a_feed", *UNFOLLOWED)  # These are not worth handing on to a feed reader.

# What a ping names: a known feed; anything, whose feeds are to be found; a page and no more; a guess at a feed's URL.
PingKind = Literal["feed", "any", "page", "guess"]


class LastRead(TypedDict):
    """The poll that last brought entries, and the pages that it asked to have fetched."""

    poll: str
    pages: list[str]


class FeedRecord(TypedDict, total=False):
    """A document of `feeds`."""

    _id: str  # The key of `url`.
    url: str
    site: str
    state: FeedState
    first_seen: datetime
    subscribed: bool  # The operator has named it, so no coverage limits what it brings.
    folders: list[list[str]]  # The paths of its OPML folders. Each name in them is a collection of its entries.
    found_on: list[str]  # The pages that announce it.
    declared_by: list[str]  # The sites whose pages name it as their own, with a `link` element.
    aliases: list[str]  # Its former keys, and the patterns of the feeds that were merged into it.
    pattern: str  # What stays the same when a site announces it under ever new URLs.
    duplicate_of: str  # The URL of the feed that it repeats.
    private: bool  # It was last read with a login.
    secret: bool  # Its address may hold a password, and no public page announces it.

    # What the feed says of itself.
    title: str
    category: str  # feed, blog or comments
    format: str
    encoding: str | None
    language: str | None
    home: str | None
    generator: str
    served_from: str  # The URL that answered, after redirects.

    # What it held when it was last read.
    items: dict[str, str]  # The `_id` of each entry, by the fingerprint of its item.
    oldest: datetime | None
    body_hash: str | None
    last_read: LastRead

    # When and how it is polled.
    polled_at: datetime
    next_poll: datetime | None
    fresh: bool  # It can be trusted to bring its site's news.
    history: list[datetime]  # When its latest entries came.
    quiet_polls: int  # This counter and the next two count polls in a row.
    not_modified: int
    failures: int
    error: str | None
    etag: str | None
    modified: str | None
    validators: str  # Both headers as they last came, believed or not.
    stuck: bool  # The validators stayed the same while entries were added.

    # WebSub.
    hub: str | None
    topic: str | None
    subscribe_at: datetime | None
    subscribed_until: datetime | None


class EntryRecord(TypedDict, total=False):
    """A document of `entries`: one article, whichever feeds carry it."""

    _id: str  # The first key that it had.
    key: str
    former_keys: list[str]
    linked_key: str  # The key of its link in the feed, if that redirects or leads to another site.
    url: str
    site: str
    state: Literal["live", "duplicate"]
    duplicate_of: str | None
    first_seen: datetime
    feeds: list[str]  # The URLs of the feeds that carry it.
    backlog: bool  # It was already in its feed when that was first read.
    category: str
    foreign: bool  # It links to a site that its feed does not speak for, and so has an address on the feed's own.
    link: str  # Where a foreign entry leads.
    part_of: str  # The key of the page that it hangs on, as a comment or an episode does.
    private: bool  # Its feed was read with a login.
    has_page: bool  # It stands for a whole page, and not for a part of one or for a file.

    guid: str | None
    title: str
    summary: str
    text: str
    author: str | None
    tags: list[str]
    links: list[str]  # The URLs that its text links to.
    language: str | None
    published: datetime | None
    places: list[Document]  # Each has a name and a GeoJSON point.
    partner: dict[str, str]
    pictures: list[str]  # The URLs of its images, the best first.
    min_age: int | None  # The minimum age that its feed states.

    length: int  # Of the text.
    digest: str  # A hash of all that the feed says of it.
    text_hash: str
    content_hash: str  # A hash of title and text, if the text is long enough to tell duplicates by.


class PingRecord(TypedDict, total=False):
    """A document of `pings`: a URL that someone has announced."""

    _id: str  # The key of `url`.
    url: str
    site: str
    kind: PingKind
    pinged_at: datetime
    token: str  # Each announcement sets a new one. The ping waits for as long as it has one.
    due: datetime
    tries: int
    rest: float  # The seconds that must pass between its last fetch and the next.
    rest_until: datetime
    forget_at: datetime  # MongoDB deletes the document at this time.


class Subscription(TypedDict):
    """A document of the private `subscriptions`: what a WebSub hub was asked for."""

    _id: str
    feed: str  # The feed's key.
    hub: str
    topic: str
    nonce: str  # Makes the callback URL impossible to guess.
    secret: str  # The hub signs its deliveries with it.
