"""Opens the database, and turns the driver's failures into kuhcrawl's errors."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import ConfigurationError, ConnectionFailure, OperationFailure

from kuhcrawl import services
from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.model import Document
from kuhcrawl.store import migrations

logging.getLogger("pymongo").setLevel(logging.WARNING)  # At DEBUG it logs every reply, and so the secrets.

_DENIED = (13, 18)  # Unauthorized, AuthenticationFailed
_GOING_AWAY = (43, 91, 175, 189, 11600, 11601, 11602)  # A restart or an election ended the operation or its cursor.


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
    """Connect, starting the local servers if need be, and bring the database up to date."""
    servers = services.locate(config)
    with reaching_mongo():
        if servers.analyst_uri:
            _create_owner(servers.mongo_uri)
        store = connect(config, servers)
        if servers.analyst_uri:
            _admit_analyst(store.db, servers.analyst_uri)
        migrations.migrate(store.db)
    return store


@contextmanager
def reaching_mongo() -> Iterator[None]:
    """Raise `Unreachable` where MongoDB is away or turns us down."""
    try:
        yield
    except (ConnectionFailure, OperationFailure) as error:
        if _is_denial(error):
            raise Unreachable("MongoDB turned the login down. Check the user in KUHCRAWL_MONGO_URI.") from None
        if isinstance(error, OperationFailure) and error.code not in _GOING_AWAY:
            raise
        cause = re.split(r" \(configured timeouts|, Timeout:|, full error", str(error))[0]
        raise Unreachable(
            f"MongoDB does not answer ({cause}). Check KUHCRAWL_MONGO_URI, or run `kuhcrawl services start`."
        ) from None


def _is_denial(error: Exception) -> bool:
    """The driver reports a failed login as either kind of failure, depending on which connection met it."""
    return getattr(error, "code", None) in _DENIED or "AuthenticationFailed" in str(error)


def _client(uri: str) -> MongoClient[Document]:
    if not uri.startswith(("mongodb://", "mongodb+srv://")):
        raise BadInput("KUHCRAWL_MONGO_URI must start with mongodb:// or mongodb+srv://.")
    try:
        # Without `journal`, a crash of MongoDB undoes writes that it has confirmed, and on which later ones build.
        return MongoClient(uri, tz_aware=True, journal=True, serverSelectionTimeoutMS=3000, connectTimeoutMS=3000)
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
