from kuhcrawl.store import hosts
from kuhcrawl.store.migrations import m017_private


def test_what_was_fetched_with_a_login_becomes_private_and_a_token_leaves_the_addresses(store):
    def add(collection, url, **fields):
        key = url.partition("//")[2]
        store.db[collection].insert_one({"_id": key, "key": key, "url": url, **fields})

    personal = "http://club.example/feed?token=s3cr3t"
    hosts.set_login(store, "http://wiki.example", {"X-Key": "a"})
    for url in ("https://wiki.example/a", "http://wiki.example:81/a", "http://wiki.example.org/a"):
        add("pages", url)
    add("feeds", "http://wiki.example/feed", found_on=[])
    add("feeds", personal, found_on=["http://wiki.example/me"])
    add("feeds", "http://blog.example/a-long-name.xml", found_on=["http://blog.example/"])
    add("entries", "http://other.example/read-there", feeds=["http://wiki.example/feed"])
    add("entries", f"{personal}#1a2b", feeds=[personal])

    for _ in range(2):
        m017_private.apply(store.db)

    private = [store.db[name].distinct("url", {"private": True}) for name in ("pages", "feeds", "entries")]
    assert private == [["https://wiki.example/a"], ["http://wiki.example/feed"], ["http://other.example/read-there"]]
    assert store.db.feeds.distinct("url", {"secret": True}) == [personal]
    moved = store.db.entries.find_one({"feeds": personal})
    assert (moved["url"], moved["key"], len(moved["former_keys"])) == (
        "http://club.example/#1a2b",
        "club.example/#1a2b",
        1,
    )
