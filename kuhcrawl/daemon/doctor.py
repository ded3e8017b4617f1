"""Checks an installation. One failure does not keep the other checks from running."""

import os
import platform
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from kuhcrawl import __version__, config, services
from kuhcrawl.clock import now
from kuhcrawl.daemon import nodes, timetable
from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.frontier import health as redis_health
from kuhcrawl.frontier.neighbours import neighbours_of
from kuhcrawl.moderation import helpline, sites
from kuhcrawl.search.engines.connection import engine_name, engine_of, live_index
from kuhcrawl.search.index import indexer, vectors
from kuhcrawl.search.index.schema import schema_of
from kuhcrawl.search.models import loading
from kuhcrawl.search.plan import Selection
from kuhcrawl.services import disk, extras
from kuhcrawl.store import Store, administration, open_store, reaching_mongo, reports, safety
from kuhcrawl.store.connection import connect
from kuhcrawl.web.metrics import pings

OLDEST = {"MongoDB": "6.0", "Redis": "6.2", "Meilisearch": "1.5", "OpenSearch": "2.10"}
LOW_DISK_BYTES, FULL_DISK_BYTES = 5 * 10**9, 5 * 10**8
HIGH_LAG = 10_000
_NOT_SETTINGS = ("KUHCRAWL_CORPUS",)  # The tests read it.
_UNUSED_WITH_OPENSEARCH = ("meili_url", "meili_key")
_UNUSED_WITH_MEILISEARCH = ("opensearch_ca_file", "opensearch_shards", "opensearch_replicas")
_NO_HELPLINE = 'A child in distress is told of no helpline. Name one: kuhcrawl children helpline "NAME, NUMBER"'
State = Literal["ok", "warning", "failed"]
Verdict = tuple[State, str]


@dataclass(frozen=True)
class Diagnosis:
    check: str
    state: State
    message: str


def examine() -> Iterator[Diagnosis]:
    yield Diagnosis("kuhcrawl", "ok", f"{__version__} on Python {platform.python_version()}")
    try:
        settings = config.load()
    except KuhcrawlError as error:
        yield Diagnosis("settings", "failed", str(error))
        return
    yield from _run("settings", partial(_settings, settings))
    yield from _run("timetable", partial(_timetable, settings))
    for model in loading.wanted(settings):
        yield from _run("model", partial(_model, model, settings))
    if settings.browser != config.Config.browser:
        yield from _run("browser", partial(_browser, settings))
    for url in settings.scrapyd_nodes:
        yield from _run("scrapyd", partial(_node, url))
    yield Diagnosis("disk", *_disk(disk.free_bytes(settings.home), str(settings.home)))
    try:
        store = connect(settings, services.locate(settings))
    except KuhcrawlError as error:
        yield Diagnosis("servers", "failed", str(error))
        return
    with closing(store):
        for name in pings(settings):
            yield from _run(name, partial(_server, store, name))
        with suppress(Unreachable), reaching_mongo():  # The check of MongoDB has reported that.
            in_force = replace(store, config=safety.tightened(store.db, settings))
            yield Diagnosis("safety", "ok", _safety(in_force.config))
            if reason := sites.why_nothing_is_shown(in_force):
                yield Diagnosis("approval", "warning", reason)
            if helpline.is_missing(in_force):
                yield Diagnosis("helpline", "warning", _NO_HELPLINE)


def _run(name: str, check: Callable[[], Iterator[Verdict]]) -> Iterator[Diagnosis]:
    try:
        with reaching_mongo():
            for verdict in check():
                yield Diagnosis(name, *verdict)
    except KuhcrawlError as error:
        yield Diagnosis(name, "failed", str(error))


def _model(model: loading.Lender[object], settings: config.Config) -> Iterator[Verdict]:
    model.load(settings)
    yield "ok", model.name(settings)


def _browser(settings: config.Config) -> Iterator[Verdict]:
    yield "ok", extras.browser_program(settings)


def _settings(settings: config.Config) -> Iterator[Verdict]:
    mistakes = config.unknown_keys(settings)
    known = {config.PREFIX + name.upper() for name in config.SETTINGS}.union(_NOT_SETTINGS)
    mistakes += [
        config.unknown_key(name) for name in os.environ if name.startswith(config.PREFIX) and name not in known
    ]
    for name in ("hosts_file", "logo"):
        if (path := getattr(settings, name)) and "://" not in path and not Path(path).expanduser().is_file():
            mistakes.append(f"{name} names {path}, which is not a file.")
    for mistake in mistakes:
        yield "failed", mistake
    if not mistakes:
        yield "ok", str(settings.file) if settings.file.exists() else f"defaults, until you write {settings.file}"
    for name in _UNUSED_WITH_OPENSEARCH if settings.opensearch_url else _UNUSED_WITH_MEILISEARCH:
        if getattr(settings, name) != getattr(config.Config, name):
            yield "warning", f"{name} has no effect, since the index is on {engine_name(settings)}."
    if not settings.contact:
        yield "warning", "Site owners cannot reach you. Set KUHCRAWL_CONTACT to a URL or an e-mail address."
    if settings.allow_private:
        yield "warning", "allow_private lets any link or ping lead the crawler into your own network."


def _safety(settings: config.Config) -> str:
    """What holds of the settings that the database remembers."""
    parts = []
    for name in config.REMEMBERED:
        value = getattr(settings, name)
        is_remembered = name not in settings.given and value != config.SETTINGS[name].default
        parts.append(safety.as_variable(name, value) + (" (remembered by the database)" if is_remembered else ""))
    return ", ".join(parts)


def _timetable(settings: config.Config) -> Iterator[Verdict]:
    for job in timetable.jobs(settings):
        yield "ok", f"{job.name}: next at {job.next_after(now()):%Y-%m-%d %H:%M} UTC"


def _node(url: str) -> Iterator[Verdict]:
    node = nodes.Node(url)
    yield "ok", f"{node.name} has the project, and {len(node.open_jobs())} open jobs"


def _server(store: Store, name: str) -> Iterator[Verdict]:
    """A server is sound only if it has done what the product will ask of it."""
    if name == "MongoDB":
        open_store(store.config).close()  # Checks the login and the schema's version.
    try:
        version = pings(store.config)[name](store)
    except Unreachable as error:
        hint = " The key needs the action `indexes.get`." if "KUHCRAWL_MEILI_KEY" in str(error) else ""
        raise Unreachable(f"{error}{hint}") from None
    if version and _numbers(version) < _numbers(OLDEST[name]):
        yield "failed", f"Version {version} is too old. Install {OLDEST[name]} or newer."
        return
    remarks = list(_REHEARSALS[name](store))
    if all(state != "failed" for state, _ in remarks):
        yield "ok", f"version {version}" if version else "it works, and does not tell its version"
    yield from remarks


def _mongodb(store: Store) -> Iterator[Verdict]:
    administration.rehearse_rights(store)
    if not administration.may_set_validators(store):
        yield "warning", f"Without the role dbAdmin on {store.db.name}, no validators check the collections' fields."
    if administration.is_cluster(store.db) and (
        left := administration.SHARD_KEYS.keys() - administration.sharded(store.db)
    ):
        yield "warning", f"One shard holds all of {', '.join(sorted(left))}. Run `kuhcrawl shard`."
    if store.config.mongo_uri and (free := reports.free_bytes(store)) is not None:
        yield _disk(free, "its data")
    if (lag := indexer.lag(store)) >= HIGH_LAG:
        yield "warning", f"{lag:,} changes are not searchable yet. `kuhcrawl up` and `serve` index them."


def _redis(store: Store) -> Iterator[Verdict]:
    redis_health.rehearse(store)
    if warning := redis_health.eviction_warning(store):
        yield "failed", warning
    if store.config.meaning:
        waiting = vectors.backlog(store)
        neighbours_of(store).require_room()
        if waiting >= HIGH_LAG:
            yield "warning", f"{waiting:,} pages wait for their vectors. `kuhcrawl up` and `reindex` make them."


def _engine(store: Store) -> Iterator[Verdict]:
    """Build, swap in, search and drop a scratch index, in the steps of a rebuild."""
    engine, live = engine_of(store), live_index(store)
    scratch, shadow = (f"{live}--doctor-{secrets.token_hex(4)}" for _ in range(2))
    steps: dict[str, Callable[[], object]] = {
        "indexes.get": lambda: engine.indexes(live),
        f"settings.get on the index {live}": lambda: engine.stamp(live),
        "indexes.create, settings.update and tasks.get": lambda: engine.create(shadow, schema_of(store.config), "word"),
        "documents.add": lambda: engine.write(shadow, [b'{"id": "a"}'])(),
        "stats.get": lambda: engine.count(shadow),
        "indexes.swap and indexes.delete": lambda: engine.publish(shadow, scratch),
        "search": lambda: engine.select(scratch, [Selection(limit=1)]),
        "documents.get": lambda: engine.document(scratch, "a"),
        "documents.delete": lambda: engine.write(scratch, [], ["a"])(),
        "tasks.delete": lambda: engine.tidy(scratch, now()),
    }
    try:
        for rights_needed, step in steps.items():
            try:
                step()
            except Unreachable as error:
                hint = f" This step needs the actions {rights_needed}, and the indexes `{live}*`."
                yield (
                    "failed",
                    str(error) + ("" if store.config.opensearch_url else hint),
                )  # OpenSearch names the right.
                return
    finally:
        for name in (shadow, scratch):
            with suppress(Unreachable):
                engine.drop(name)
    for warning in engine.warnings(live):
        yield "warning", warning


_REHEARSALS = {"MongoDB": _mongodb, "Redis": _redis, "Meilisearch": _engine, "OpenSearch": _engine}


def _disk(free: int, place: str) -> Verdict:
    room = f"{free / 1e9:.1f} GB free for {place}"
    if free >= LOW_DISK_BYTES:
        return "ok", room
    return "failed" if free < FULL_DISK_BYTES else "warning", f"Only {room}. Make room, or lower keep_bodies_days."


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]
