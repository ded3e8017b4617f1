"""How many of the first ten rising words are real, and what an archive of ten times the size costs.

Blogs post paragraphs of Wikipedia for 30 days; no paragraph is used twice. Each event is a sentence with a name or a
word that 4 to 12 blogs add to a post of the last two days, and the first five also have a link. The decoys are a loud
site, a blogroll, an everyday word, a press release, and a back catalogue with and without dates. An item is real if
it is the name or the word of an event. The posts go through the real feed reader and store.
"""

import argparse
import random
import time
from collections import defaultdict
from datetime import timedelta
from email.utils import format_datetime
from html import escape

from benchmarks.common import scratch_store, server_cpu, table
from benchmarks.finding.prose import lines
from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import discovery, polls
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.rising import trends
from kuhcrawl.visit import Task, Visit

BLOGS = 100
DAYS = 30
EVENTS = (
    "Greta Thunberg", "Notre Dame", "Boeing", "Hurricane Dorian", "measles", "impeachment", "wildfire", "blackout",
    "Huawei", "eclipse", "tariffs", "ceasefire",
)  # fmt: skip
SENTENCES = ("We heard about {} again.", "There is more on {} now.", "What about {} then?", "So much for {} here.")
LINKED_EVENTS = 5


def item(url, text, days_ago):
    date = "" if days_ago is None else f"<pubDate>{format_datetime(now() - timedelta(days=days_ago))}</pubDate>"
    title = escape(" ".join(text.split()[:6]))
    return f"<item><title>{title}</title><link>{url}</link><description>{escape(text)}</description>{date}</item>"


def plan(seed, with_events, history_days):
    """For each blog, pairs of a text and its age in days."""
    chance = random.Random(seed)
    texts = [escape(passage["text"]) for passage in lines("tydi-en/docs.jsonl")]
    chance.shuffle(texts)
    release, blogs = texts.pop(), defaultdict(list)
    for text in texts:
        blog, age = chance.choices(range(BLOGS), [1 / (5 + n) for n in range(BLOGS)])[0], chance.uniform(0.01, DAYS)
        if age < history_days:
            blogs[blog].append([text + ' <a href="http://friend.example/">A friend</a>' * (blog % 5 == 0), age])
    recent = {blog: found for blog, posts in blogs.items() if (found := [post for post in posts if post[1] < 1.9])}

    def add_to_posts(count, make):
        for blog in chance.sample(sorted(recent), count):
            chance.choice(recent[blog])[0] += f" {make()}"

    for number, event in enumerate(EVENTS if with_events else ()):
        link = f' <a href="http://event{number}.example/">More</a>' * (number < LINKED_EVENTS)
        add_to_posts(4 + number % 9, lambda event=event, link=link: chance.choice(SENTENCES).format(event) + link)
    add_to_posts(30, lambda: "That was today.")
    blogs[BLOGS] = [[f'Flumpets, offer {n}: <a href="http://shop.example/">buy</a>', n / 100] for n in range(150)]
    for blog in chance.sample(range(BLOGS), 10):
        blogs[blog].append([f"From blog {blog}. Quibble Corp says this. {release * 2}", chance.uniform(0.1, 1)])
    for blog in range(BLOGS + 1, BLOGS + 11):
        blogs[blog] = [[f"Our zeppelin {blog}.", 400], [f"Our xylophone {blog}.", None]]
    return blogs


def publish(store, blogs):
    for blog, posts in blogs.items():
        url = f"http://blog{blog}.example/feed"
        items = (item(f"http://blog{blog}.example/{n}", *post) for n, post in enumerate(posts))
        body = f"<rss><channel><language>en</language>{''.join(items)}</channel></rss>"
        discovery.add(store, [FeedLink(url)])
        polls.record(store, [Visit(Task(url, "feed", key=urls.key(url), data={"poll": "1"}), 200, {}, body.encode())])


def quality(store, name, seed, with_events=True, history_days=DAYS):
    for collection in ("entries", "feeds", "trends"):
        store.db[collection].delete_many({})
    publish(store, plan(seed, with_events, history_days))
    found = trends.trending(store, Audience())
    first = [word["text"] for word in found["words"][:10]]
    false = [text for text in first if text not in EVENTS]
    real_links = sum("//event" in link["url"] for link in found["links"])
    return (
        name,
        f"{len(first) - len(false)} of {len(first)}",
        f"{real_links} of {len(found['links'])}",
        ", ".join(false),
    )


def cost(store):
    """The least of three, in CPU-seconds of this process and MongoDB."""
    seconds = []
    for _ in range(3):
        before = time.process_time() + server_cpu(store)["mongo"]
        trends.refresh(store, trends.DAYS)
        seconds.append(time.process_time() + server_cpu(store)["mongo"] - before)
    return store.db.entries.count_documents({}), min(seconds)


def grow_archive(store, times):
    """Copies of all entries, each a further year back."""
    entries = list(store.db.entries.find({"published": {"$ne": None}}))
    for year in range(1, times):
        back = timedelta(days=365 * year)
        store.db.entries.insert_many(
            entry | dict.fromkeys(("_id", "key"), f"{entry['key']}/{year}") | {"published": entry["published"] - back}
            for entry in entries
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed")
    seeds = range(1 if parser.parse_args().quick else 3)
    with scratch_store() as store:
        rows = [quality(store, "no events", 0, with_events=False), quality(store, "only 3 days of posts", 0, True, 3)]
        rows += [quality(store, f"seed {seed}", seed) for seed in seeds]
        table(["case", "real among the first ten words", "real links", "false words"], rows)
        small = cost(store)
        grow_archive(store, 10)
        large = cost(store)
        table(["entries", "CPU-seconds", "ratio"], [[*small, 1.0], [*large, large[1] / small[1]]])


if __name__ == "__main__":
    main()
