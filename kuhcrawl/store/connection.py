"""Opens the database, and turns the driver's failures into kuhcrawl's errors."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import BulkWriteError, ConfigurationError, ConnectionFailure, OperationFailure

from kuhcrawl import services
from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.model import Document
from kuhcrawl.store import migrations, safety

logging.getLogger("pymongo").setLevel(logging.WARNING)  # At DEBUG it logs every reply, and so the secrets.

UNAUTHORIZED, _AUTHENTICATION_FAILED, _OUT_OF_DISK_SPACE = 13, 18, 14031
SELECTION_MS, ELECTION_MS = 3000, 20_000  # How long to look for a single server, and for a replica set's primary.
_GOING_AWAY = (
    *(43, 64, 91, 175, 189, 11600, 11601, 11602),  # A restart or an election ended the operation or its cursor.
    *(6, 7, 83, 89, 133, 134, 202, 262, 9001, 10107, 13435, 13436),  # A router has lost a shard, or its primary.
    *(63, 82, 150, 13388),  # Data is moving between shards.
)


@dataclass(frozen=True)
class Store:
    """The handle that every part takes. It is safe to share between threads."""

    config: Config
    servers: services.Servers
    db: Database[Document]

    @property
    def private(self) -> Database[Document]:
        """A second database, which the analysts' login cannot read: for passwords, sessions and other secrets."""
        return self.db.client[f"{self.db.name}_private"]

    def close(self) -> None:
        self.db.client.close()


def connect(config: Config, servers: services.Servers) -> Store:
    """A handle that has not yet asked MongoDB anything."""
    return Store(config, servers, _client(servers.mongo_uri)[config.namespace])


def open_store(config: Config) -> Store:
    """Connect, starting the local servers if need be, bring the database up to date, and take on what it remembers."""
    servers = services.locate(config)
    with reaching_mongo():
        if servers.analyst_uri:
            _create_owner(servers.mongo_uri)
        store = connect(config, servers)
        if servers.analyst_uri:
            _admit_analyst(store.db, servers.analyst_uri)
        migrations.migrate(store.db)
        return replace(store, config=safety.settle(store.db, config))


@contextmanager
def reaching_mongo() -> Iterator[None]:
    """Raise `Unreachable` where MongoDB is away or turns us down."""
    try:
        yield
    except (ConnectionFailure, OperationFailure) as error:
        if refusal := _refusal(error):
            raise Unreachable(refusal) from None
        if isinstance(error, OperationFailure) and not _codes(error).intersection(_GOING_AWAY):
            raise
        cause = re.split(r" \(configured timeouts|, Timeout:|, full error", str(error))[0]
        raise Unreachable(
            f"MongoDB does not answer ({cause}). Check KUHCRAWL_MONGO_URI, or run `kuhcrawl services start`."
        ) from None


def _codes(error: OperationFailure) -> set[int | None]:
    """A bulk write has a code for each write that has failed, or that too few members have confirmed."""
    if not isinstance(error, BulkWriteError):
        return {error.code}
    return {failure["code"] for kind in ("writeErrors", "writeConcernErrors") for failure in error.details[kind]}


def _refusal(error: Exception) -> str | None:
    """Why a MongoDB that answers will not do the work."""
    code, text = getattr(error, "code", None), str(error)
    if denied := re.search(r"not authorized on (\S+) to execute command \{ (\w+)", text):
        database, command = denied.groups()
        namespace = "NAMESPACE" if database == "admin" else database.removesuffix("_private")
        return (
            f"The user in KUHCRAWL_MONGO_URI may not run `{command}` on the database {database}. "
            f"Grant it the role readWrite on both {namespace} and {namespace}_private."
        )
    # The driver reports a failed login as either kind of failure, depending on which connection met it.
    if code in (UNAUTHORIZED, _AUTHENTICATION_FAILED) or "AuthenticationFailed" in text:
        return "MongoDB turned the login down. Check the user in KUHCRAWL_MONGO_URI."
    if code == _OUT_OF_DISK_SPACE or "No space left on device" in text:
        return "MongoDB's disk is full, or lacks the 500 MB that it needs to make an index. Make room; nothing is lost."
    return None


def _client(uri: str) -> MongoClient[Document]:
    if not uri.startswith(("mongodb://", "mongodb+srv://")):
        raise BadInput("KUHCRAWL_MONGO_URI must start with mongodb:// or mongodb+srv://.")
    address, _, query = uri.partition("?")
    given = {name.lower() for name in re.findall(r"(\w+)=", query)}
    has_elections = uri.startswith("mongodb+srv") or "replicaset" in given or "," in address.rpartition("@")[2]
    defaults: dict[str, Any] = {
        "journal": True,  # Without it, a crash of MongoDB undoes confirmed writes on which later ones build.
        "w": "majority",  # Likewise for the loss of a replica set's primary.
        "serverSelectionTimeoutMS": ELECTION_MS if has_elections else SELECTION_MS,
        "connectTimeoutMS": SELECTION_MS,
    }
    options = {name: value for name, value in defaults.items() if name.lower() not in given}
    try:
        return MongoClient(uri, tz_aware=True, **options)
    except (ConfigurationError, ValueError):
        raise BadInput("KUHCRAWL_MONGO_URI is malformed. Write it like mongodb://user:password@host:27017/.") from None


def _create_owner(uri: str) -> None:
    """A MongoDB without users lets a local client create the first one; any other refuses, which is as good."""
    owner = urlsplit(uri)
    with _client(f"mongodb://{owner.hostname}:{owner.port}") as first, suppress(OperationFailure):
        first.admin.command("createUser", owner.username, pwd=owner.password, roles=["root"])


def _admit_analyst(db: Database[Document], uri: str) -> None:
    admin, analyst, role = db.client.admin, urlsplit(uri), {"role": "read", "db": db.name}
    users = admin.command("usersInfo", analyst.username)["users"]
    if not users:
        with suppress(OperationFailure):  # Another first command was faster.
            admin.command("createUser", analyst.username, pwd=analyst.password, roles=[])
    if not users or role not in users[0]["roles"]:
        admin.command("grantRolesToUser", analyst.username, roles=[role])
