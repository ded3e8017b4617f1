"""Coverages, made from the stored drill and sitemap runs. Unfinished runs get the arguments that are new."""

import hashlib
import json
from datetime import UTC, datetime

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document
from kuhcrawl.urls import site  # Every stored record depends on what it returns, so that cannot change.

DAY_SECONDS = 86400
SEEDS_STORED = 100  # A run's record has no more of them.
NEW_ARGUMENTS: dict[str, Document] = {
    "drill": {"stay": False, "cover": True},
    "sitemap": {"cover": True},
    "recrawl": {"batch": ""},
}


def apply(db: Database[Document]) -> None:
    db.coverages.create_indexes(
        [
            IndexModel("site"),
            IndexModel("next_round"),
            IndexModel("batch", sparse=True),
            IndexModel([("round.run", 1), ("site", 1)], sparse=True),
        ]
    )
    db.sitemaps.create_index("site")
    db.links.create_index("listed_in", sparse=True)

    found: dict[str, Document] = {}
    for run in db.runs.find({"spider": {"$in": list(NEW_ARGUMENTS)}}, sort=[("started_at", 1)]):
        seeds = _seeds(db, run)
        if run["spider"] != "recrawl":
            for url in [*seeds, *_further_seeds(db, run)]:
                _cover(found, run, url)
        if run["state"] == "running":
            _rename(db, run, seeds)
    for name, coverage in found.items():
        db.coverages.update_one({"_id": name}, {"$setOnInsert": coverage}, upsert=True)


def _seeds(db: Database[Document], run: Document) -> list[str]:
    seeds: list[str] = run["arguments"].get("seed", [])
    if len(seeds) < SEEDS_STORED and not run["arguments"].get("stay"):
        return seeds
    tasks = db.tasks.find({"run": run["_id"], "seed": True, "via": None}, ["url", "origin"])
    return list(dict.fromkeys([*seeds, *(task.get("origin") or task["url"] for task in tasks)]))


def _further_seeds(db: Database[Document], run: Document) -> list[str]:
    """The first page of each site that a seed has redirected to, or whose seed did not fit into the run's record."""
    names = set(run.get("moved_to", ()))
    is_cut = {f"arguments.seed.{SEEDS_STORED - 1}": {"$exists": True}}
    has_lost_seeds = run["state"] != "running" and len(run["arguments"].get("seed", ())) == SEEDS_STORED
    # `seed_hosts` has the seeds of all spiders. They can be told apart unless another spider's list is cut too.
    if run["spider"] == "drill" and has_lost_seeds and not db.runs.find_one({"spider": {"$ne": "drill"}, **is_cut}):
        named = {site(url) for url in db.runs.distinct("arguments.seed")}
        names |= {site(f"http://{host['_id']}/") for host in db.seed_hosts.find()} - named
    pages = (db.pages.find_one({"site": name}, ["url"], sort=[("first_seen", 1)]) for name in sorted(names))
    return [page["url"] for page in pages if page]


def _cover(found: dict[str, Document], run: Document, url: str) -> None:
    """The last drill of a site decides its settings. A sitemap run does so only if there was no drill."""
    arguments, is_drill = run["arguments"], run["spider"] == "drill"
    first = {"site": site(url), "added_at": run["started_at"], "seeds": [], "sitemaps": [], "from_run": True}
    first |= {"collection": None, "every_seconds": DAY_SECONDS, "next_round": datetime.now(UTC)}
    coverage = found.setdefault(site(url), first)
    seeds = coverage["seeds" if is_drill else "sitemaps"]
    if url not in seeds:
        seeds.append(url)
    if is_drill or not coverage["seeds"]:
        coverage["threshold"] = arguments.get("threshold" if is_drill else "limit")
        coverage["include"] = arguments.get("include", [])
        coverage["exclude"] = arguments.get("exclude", [])
        coverage["tlds"] = arguments.get("tld", [])
        coverage["epochs"] = arguments.get("epochs")
        coverage["skip_dated"] = arguments.get("skip_dated", False)


def _rename(db: Database[Document], run: Document, seeds: list[str]) -> None:
    """A run's arguments name it, and the same command must go on with it."""
    arguments = NEW_ARGUMENTS[run["spider"]] | run["arguments"]
    named = {name: value for name, value in arguments.items() if name != "seed"}
    given = arguments["seed"] if len(arguments["seed"]) < SEEDS_STORED else seeds
    command = json.dumps([run["spider"], named, sorted(given)], sort_keys=True)
    identity = hashlib.sha256(command.encode()).hexdigest()[:32]
    db.runs.update_one({"_id": run["_id"]}, {"$set": {"arguments": arguments, "identity": identity}})
