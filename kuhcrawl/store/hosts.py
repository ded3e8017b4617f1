"""What all workers know about hosts (address, age file), origins (robots.txt, login) and servers (long waits)."""

from collections.abc import Iterable, Iterator, Mapping
from typing import cast

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model.hosts import HostRecord, OriginRecord, ServerRecord
from kuhcrawl.model.moderation import AgeFile
from kuhcrawl.model.runs import LoginRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in, write_all


def get_host(store: Store, host: str) -> HostRecord | None:
    return cast(HostRecord | None, store.db.hosts.find_one({"_id": host}))


def set_address(store: Store, host: str, address: str) -> None:
    store.db.hosts.update_one({"_id": host}, {"$set": {"address": address, "resolved_at": now()}}, upsert=True)


def trust(store: Store, authorities: Iterable[str]) -> None:
    """Remember hosts (with any port) that an operator gave as seeds: later runs may fetch them even if private."""
    write_all(store.db.seed_hosts, [UpdateOne({"_id": name}, {"$set": {}}, upsert=True) for name in set(authorities)])


def is_trusted(store: Store, authority: str) -> bool:
    return store.db.seed_hosts.find_one({"_id": authority}) is not None


def get_origin(store: Store, origin: str) -> OriginRecord | None:
    return cast(OriginRecord | None, store.db.origins.find_one({"_id": origin}))


def get_origins(store: Store, origins: list[str]) -> Iterable[OriginRecord]:
    return cast(Iterable[OriginRecord], find_in(store.db.origins, "_id", origins))


def save_origin(store: Store, origin: OriginRecord) -> None:
    store.db.origins.replace_one({"_id": origin["_id"]}, origin, upsert=True)


def set_spelling(store: Store, origin: str, moved_to: str) -> None:
    store.db.origins.update_one({"_id": origin}, {"$set": {"moved_to": moved_to}})


def get_servers(store: Store, servers: Iterable[str]) -> Iterable[ServerRecord]:
    return cast(Iterable[ServerRecord], find_in(store.db.servers, "_id", servers))


def save_servers(store: Store, servers: Iterable[ServerRecord]) -> None:
    writes = [UpdateOne({"_id": server["_id"]}, {"$set": server}, upsert=True) for server in servers]
    write_all(store.db.servers, writes)


def logins(store: Store) -> Iterator[LoginRecord]:
    return cast(Iterator[LoginRecord], store.private.logins.find())


def logins_of_site(store: Store, site: str) -> list[LoginRecord]:
    return cast(list[LoginRecord], list(store.private.logins.find({"site": site})))


def set_login(store: Store, origin: str, headers: Mapping[str, str]) -> None:
    """Add these headers to the origin's login, or replace those of the same names."""
    fields = {f"headers.{name}": value for name, value in headers.items()}
    fields["site"] = urls.site(origin + "/")
    store.private.logins.update_one({"_id": origin}, {"$set": fields}, upsert=True)


def remove_logins(store: Store, site: str) -> int:
    """Remove the logins for all origins of a site, and return how many there were."""
    return store.private.logins.delete_many({"site": site}).deleted_count


def get_age_files(store: Store, hosts: Iterable[str]) -> dict[str, AgeFile]:
    return {known["_id"]: cast(AgeFile, known) for known in store.db.age_files.find({"_id": {"$in": list(hosts)}})}


def put_age_file(store: Store, age_file: AgeFile) -> None:
    store.db.age_files.replace_one({"_id": age_file["_id"]}, age_file, upsert=True)
