"""What operators do to a home by accident: copy it, move it, fill its disk."""

import json
import shutil
from types import SimpleNamespace

import psutil
import pytest

from kuhcrawl.config import Config
from kuhcrawl.errors import Unreachable
from kuhcrawl.services import DiskWatch, LocalServers, disk
from kuhcrawl.store import open_store
from tests.waiting import answers, free_port, until


@pytest.fixture
def homes(tmp_path):
    original, other = LocalServers(tmp_path / "original"), LocalServers(tmp_path / "other")
    yield original, other
    for local in (original, other):
        local.stop()


def marks(home, add=None):
    store = open_store(Config(home=home))
    if add:
        store.db.notes.insert_one({"_id": add})
    found = store.db.notes.distinct("_id")
    store.close()
    return found


@pytest.mark.slow
def test_servers_belong_to_their_folder_when_a_running_home_is_copied_or_moved(homes, tmp_path, monkeypatch):
    original, other = homes
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0")  # With this, MongoDB 8.0 refuses kernels from 6.19 on.
    marks(original.home, add="first")
    running = original.pids()
    assert psutil.Process(running["mongo"]).environ()["GLIBC_TUNABLES"] == "glibc.pthread.rseq=1"

    (other.home / "services").mkdir(parents=True)
    shutil.copy(original.folder / "services.json", other.folder)
    assert (other.addresses(), set(other.pids().values())) == (None, {None})
    other.stop()
    assert marks(other.home, add="copy") == ["copy"]
    assert (marks(original.home), original.pids()) == (["first"], running)

    other.stop()
    shutil.rmtree(other.home)
    original.home.rename(other.home)
    assert other.pids() == running
    assert marks(other.home, add="moved") == ["first", "moved"]
    assert not any(map(psutil.pid_exists, running.values()))
    assert not original.home.exists()

    running, file = other.pids(), other.folder / "services.json"
    state = json.loads(file.read_text())
    del state["mongo"]["pid"]
    file.write_text(json.dumps(state))
    assert other.pids() == running, "a server whose number could not be recorded is found too"

    shutil.copytree(other.home, original.home, ignore=shutil.ignore_patterns("mongo", "meili"))
    shutil.rmtree(other.home)  # A move to another disk copies and deletes.
    found = original.pids()
    assert found["redis"] == running["redis"]
    # MongoDB ends by itself as soon as it misses its files, so it is either found or gone.
    until(lambda: all(found[name] == pid or not psutil.pid_exists(pid) for name, pid in running.items()))


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_servers_start_once_there_is_room(homes, monkeypatch):
    local, watch = homes[0], DiskWatch(Config(home=homes[0].home))
    with monkeypatch.context() as full:
        full.setattr(disk.shutil, "disk_usage", lambda path: SimpleNamespace(free=2_000_000))
        for step in (local.start, watch.check):
            with pytest.raises(Unreachable, match="is full: 2 MB are free"):
                step()
    assert set(local.pids().values()) == {None}
    watch.check()
    assert all(local.pids().values())


@pytest.mark.slow
def test_up_stops_when_its_home_is_moved_and_starts_no_new_servers(homes, spawn):
    original, other = homes
    settings = {"KUHCRAWL_HOME": str(original.home), "KUHCRAWL_WORKERS": "0", "KUHCRAWL_TIMETABLE": "off"}
    up = spawn("kuhcrawl", "up", "--port", port := free_port(), env=settings)
    until(lambda: answers(port) and "Started the search site" in up.log.read_text())
    original.home.rename(other.home)
    assert up.wait(60) == 1
    assert "was moved or deleted" in up.log.read_text()
    assert original.addresses() is None
