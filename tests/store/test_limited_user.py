"""A MongoDB that someone else runs gives a user with few rights, and a URI with options."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from kuhcrawl import config
from kuhcrawl.daemon.doctor import examine
from kuhcrawl.errors import BadInput
from kuhcrawl.store import backup, open_store
from kuhcrawl.store.connection import connect


@pytest.fixture
def grant(store, monkeypatch):
    """The settings name a user without rights; `grant(role, database)` gives it one."""
    admin = store.db.client.admin
    admin.command("createUser", "limited", pwd="word", roles=[])
    address = urlsplit(store.servers.mongo_uri).netloc.rpartition("@")[2]
    monkeypatch.setenv("KUHCRAWL_MONGO_URI", f"mongodb://limited:word@{address}/?authSource=admin")
    yield lambda role, database: admin.command("grantRolesToUser", "limited", roles=[{"role": role, "db": database}])
    admin.command("dropUser", "limited")


def findings(state):
    return " ".join(found.message for found in examine() if (found.check, found.state) == ("MongoDB", state))


def test_doctor_names_the_missing_right_and_read_write_is_enough_to_restore(store, grant, tmp_path):
    grant("readWrite", "kuhcrawl")
    assert "readWrite on both kuhcrawl and kuhcrawl_private" in findings("failed")
    grant("readWrite", "kuhcrawl_private")
    assert findings("failed") == ""
    assert "dbAdmin" in findings("warning")

    def restore():
        with (tmp_path / "backup.zip").open("wb") as file:
            backup.save(limited, file)
        return backup.load(limited, tmp_path / "backup.zip")["public/pages"]

    limited = open_store(config.load())
    store.db.pages.insert_one({"url": "http://a.example/"})
    assert restore() == store.db.pages.count_documents({}) == 1
    store.db.pages.insert_one({"url": 7}, bypass_document_validation=True)
    with pytest.raises(BadInput, match="needs the role dbAdmin"):
        restore()
    grant("dbAdmin", "kuhcrawl")
    assert restore() == store.db.pages.count_documents({}) == 2
    limited.close()


@pytest.mark.parametrize(
    ("options", "seconds"), [("", 3), ("&serverselectiontimeoutms=45000", 45), ("&replicaSet=a", 20)]
)
def test_the_uri_decides_how_long_an_election_may_take(store, options, seconds):
    other = connect(store.config, replace(store.servers, mongo_uri=store.servers.mongo_uri + options))
    assert other.db.client.options.server_selection_timeout == seconds
    other.close()
