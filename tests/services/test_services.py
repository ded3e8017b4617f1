import json
import os
import stat

import pymongo
import pytest

from kuhcrawl import config
from kuhcrawl.errors import BadInput, KuhcrawlError
from kuhcrawl.services import LocalServers, programs


@pytest.mark.slow
def test_local_servers_start_once_keep_their_ports_and_guard_their_data(cli, spawn, tmp_path):
    home = tmp_path / "home"
    local = LocalServers(home)
    try:
        first = [spawn("kuhcrawl", "services", "start") for _ in range(2)]
        assert [child.wait(150) for child in first] == [0, 0]
        assert sum(str(home) in child.log.read_text() for child in first) == 1
        before = json.loads(cli("services", "status", "--json").stdout)
        for secret in ("services.json", "redis/redis.conf"):
            assert stat.S_IMODE((home / "services" / secret).stat().st_mode) == 0o600
        with pymongo.MongoClient(before["analyst_uri"]) as analyst:
            assert analyst.kuhcrawl.pages.count_documents({}) == 0
            for forbidden in (lambda: analyst.kuhcrawl.pages.insert_one({}), analyst.kuhcrawl_private.users.find_one):
                with pytest.raises(pymongo.errors.OperationFailure, match="not authorized"):
                    forbidden()

        cli("services", "stop")
        assert set(local.pids().values()) == {None}
        file = home / "services" / "services.json"  # After a reboot, the numbers are those of other programs.
        file.write_text(json.dumps({k: v | {"pid": os.getpid()} for k, v in json.loads(file.read_text()).items()}))
        cli("services", "start")
        after = json.loads(cli("services", "status", "--json").stdout)
        assert after | {"pids": None} == before | {"pids": None}
        assert os.getpid() not in after["pids"].values()
    finally:
        local.stop()


@pytest.mark.slow
def test_an_interrupted_download_is_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr(programs.platformdirs, "user_cache_path", lambda name: tmp_path)
    redis = programs.PROGRAMS["redis"]
    stump = tmp_path / f"{redis.package}-{redis.version}" / "bin" / redis.executable
    stump.parent.mkdir(parents=True)
    stump.write_text("half")
    assert programs.find(redis) == stump
    assert stump.stat().st_size > 100_000


def test_without_a_build_the_program_on_path_is_used_or_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(programs.platformdirs, "user_cache_path", lambda name: tmp_path)
    assert programs.find(programs.Program("Shell", "redis-server", "0.0.1", "sh", "")).name == "sh"
    with pytest.raises(KuhcrawlError, match=r"conda-forge has no Other 0\.0\.1.*brew install other"):
        programs.find(programs.Program("Other", "redis-server", "0.0.1", "no-such-program", "brew install other"))


def test_settings_come_from_the_file_the_environment_and_scrapy(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "kuhcrawl.toml").write_text('\ufeffdelay = 5\nworkers = 3\ntlds = ["dk"]\nadmision = 1\n')
    monkeypatch.setenv("KUHCRAWL_WORKERS", "2")
    settings = config.load({"KUHCRAWL_DELAY": "0.5"})
    assert (settings.delay, settings.workers, settings.tlds) == (0.5, 2, ("dk",))
    assert config.load(config.environment(settings)) == settings
    assert "Did you mean 'admission'?" in config.unknown_keys(settings)[0]
    for wrong, named in (({"KUHCRAWL_DELAY": "-1"}, "number"), ({"KUHCRAWL_REDIS_URL": "redis://x"}, "MONGO_URI")):
        with pytest.raises(BadInput, match=named):
            config.load(wrong)
