"""Blocks, approvals and rules hold for a scope."""

from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.moderation import sites
from kuhcrawl.moderation.undo import undo
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.store import audit
from kuhcrawl.store import sites as stored

KEYS = ["acme.example/", "acme.example/kids/a", "handbook.acme.example/"]


def having(store, rule):
    found = stored.rules(store, KEYS)
    return [key for key in KEYS if found.at(key).get(rule)]


def test_a_block_or_an_approval_takes_in_what_its_address_says(store):
    sites.approve(store, "http://www.acme.example/kids/")
    sites.block(store, "www.acme.example")
    assert (having(store, "approved"), having(store, "blocked")) == (KEYS[1:2], KEYS[:2])
    rulebook = Rulebook(store, HostsFile(""))
    assert [rulebook.refusal(f"http://{key}") for key in KEYS] == ["blocked", "blocked", None]


def test_a_narrower_scope_makes_an_exception_that_can_be_undone(store):
    sites.block(store, "acme.example")
    entries = [audit.record(store, "", sites.unblock(store, KEYS[2]))]
    entries.append(audit.record(store, "", sites.approve(store, "acme.example/kids/")))
    assert having(store, "blocked") == KEYS[:1]
    assert sites.exceptions(store, ["acme.example"], "blocked") == ["acme.example/kids/", "handbook.acme.example"]

    for entry in entries:
        undo(store, entry)
    assert (having(store, "blocked"), having(store, "approved")) == (KEYS, [])
    sites.unblock(store, "acme.example")
    assert having(store, "blocked") == []
