from contextlib import closing

import pytest

from kuhcrawl import config
from kuhcrawl.daemon.doctor import examine
from kuhcrawl.store import backup, open_store

STRICT = {"KUHCRAWL_ADMISSION": "approved", "KUHCRAWL_CHILD_SAFE": "1", "KUHCRAWL_PRIVATE": "1"}


def in_force(variables=None):
    with closing(open_store(config.load(variables))) as store:
        return store.config.admission, store.config.child_safe, store.config.private


@pytest.mark.usefixtures("store")
def test_only_an_explicit_value_loosens_the_database(caplog):
    started_before = config.environment(config.load())
    assert in_force(STRICT) == in_force() == in_force(started_before) == ("approved", True, True)
    assert in_force({"KUHCRAWL_CHILD_SAFE": "0"}) == in_force() == ("approved", False, True)
    assert "KUHCRAWL_CHILD_SAFE=1 was in force" in caplog.text
    [said] = [finding.message for finding in examine() if finding.check == "safety"]
    assert "KUHCRAWL_CHILD_SAFE=0, KUHCRAWL_PRIVATE=1 (remembered" in said


def test_an_older_backup_does_not_loosen_the_database(store, tmp_path):
    with (tmp_path / "open.zip").open("wb") as file:
        backup.save(store, file)
    in_force(STRICT)
    with closing(open_store(config.load())) as restoring:
        backup.load(restoring, tmp_path / "open.zip")
    assert in_force() == ("approved", True, True)
