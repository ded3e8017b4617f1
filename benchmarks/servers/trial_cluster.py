"""The servers of a trial cluster, as processes on loopback. `opensearch_nodes.py` has the search nodes."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import redis
import requests
from pymongo import MongoClient
from pymongo.errors import PyMongoError

from benchmarks.common import ROOT
from benchmarks.servers.waiting import free_port, until
from kuhcrawl.services import programs

START_SECONDS = 300


class Nodes:
    """Named processes, each with a folder and a port of its own. They run for as long as the `with` block."""

    def __init__(self, folder):
        self.folder, self.ports, self.processes, self._commands = folder, {}, {}, {}
        self.environment = dict(os.environ)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for name in self.processes:
            self.kill(name)

    def start(self):
        raise NotImplementedError

    def add(self, name):
        """Returns the new node's folder and port."""
        (self.folder / name).mkdir(parents=True)
        self.ports[name] = free_port()
        return self.folder / name, self.ports[name]

    def run(self, name, *command):
        """Without a command, the node starts again as it did before."""
        self._commands[name] = command or self._commands[name]
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, self._commands[name])),
                cwd=self.folder / name,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self, name):
        """As when its machine fails: without warning, and with all that it has started."""
        if self.processes[name].poll() is None:
            node = psutil.Process(self.processes[name].pid)
            for process in [node, *node.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.processes[name].wait()


class MongoCluster(Nodes):
    """A router, a config server and two shards. The first is a replica set of `members`. There is no login."""

    ELECTION_SECONDS = 5  # So long do the members wait for their primary before they elect another.

    def __init__(self, folder, members=3):
        super().__init__(folder)
        self.sets = {
            "config": ["config"],
            "first": [f"first{number}" for number in range(members)],
            "second": ["second"],
        }
        self.environment["GLIBC_TUNABLES"] = "glibc.pthread.rseq=1"  # As for the local MongoDB.

    def start(self):
        mongod = programs.find(programs.PROGRAMS["mongo"])
        common = ["--bind_ip", "127.0.0.1", "--nounixsocket", "--quiet", "--slowms", 2000]
        common += ["--setParameter", "diagnosticDataCollectionEnabled=false"]
        for replica_set, names in self.sets.items():
            role = ["--configsvr" if replica_set == "config" else "--shardsvr", "--replSet", replica_set]
            for name in names:
                folder, port = self.add(name)
                sizes = ["--wiredTigerCacheSizeGB", 0.25, "--oplogSize", 200]
                self.run(name, mongod, *common, *role, *sizes, "--dbpath", folder, "--port", port)
        for replica_set, names in self.sets.items():
            members = [{"_id": number, "host": self._host(name)} for number, name in enumerate(names)]
            settings = {"electionTimeoutMillis": 1000 * self.ELECTION_SECONDS}
            with self.client(names[0]) as first:
                first.admin.command("replSetInitiate", {"_id": replica_set, "members": members, "settings": settings})
        _, port = self.add("router")
        self.run("router", mongod.with_name("mongos"), *common, "--configdb", self._seeds("config"), "--port", port)
        until(self.primary, START_SECONDS)
        with self.client("router") as router:
            for shard in ("first", "second"):
                router.admin.command("addShard", self._seeds(shard))
        self.uri = f"mongodb://{self._host('router')}/"

    def client(self, name, seconds=START_SECONDS):
        return MongoClient(self._host(name), directConnection=True, serverSelectionTimeoutMS=1000 * seconds)

    def primary(self):
        """The name of the first shard's primary, or None during an election."""
        for name in self.sets["first"]:
            if self.processes[name].poll() is None:
                with suppress(PyMongoError), self.client(name, seconds=1) as member:
                    if member.admin.command("hello")["isWritablePrimary"]:
                        return name
        return None

    def _host(self, name):
        return f"127.0.0.1:{self.ports[name]}"

    def _seeds(self, replica_set):
        return f"{replica_set}/{','.join(map(self._host, self.sets[replica_set]))}"


class RedisSentinels(Nodes):
    """A master, two replicas and three Sentinels."""

    SERVERS, SENTINELS = ("redis0", "redis1", "redis2"), ("sentinel0", "sentinel1", "sentinel2")

    def start(self):
        program, self.password = programs.find(programs.PROGRAMS["redis"]), secrets.token_hex(12)
        for name in (*self.SERVERS, *self.SENTINELS):
            self.add(name)
        first = f"127.0.0.1 {self.ports['redis0']}"
        server = [f"masterauth {self.password}", 'save ""', "repl-diskless-sync-delay 0"]
        for name in self.SERVERS:
            self._run(name, program, server if name == "redis0" else [*server, f"replicaof {first}"])
        until(lambda: self._replicas_online() == 2, START_SECONDS)
        sentinel = [
            f"sentinel monitor kuhcrawl {first} 2",
            f"sentinel auth-pass kuhcrawl {self.password}",
            "sentinel down-after-milliseconds kuhcrawl 2000",
            "sentinel failover-timeout kuhcrawl 5000",
        ]
        for name in self.SENTINELS:
            self._run(name, program.with_name("redis-sentinel"), sentinel)
        until(self._know_each_other, START_SECONDS)
        hosts = ",".join(f"127.0.0.1:{self.ports[name]}" for name in self.SENTINELS)
        self.url = f"redis+sentinel://:{self.password}@{hosts}/kuhcrawl?sentinel_password={self.password}"

    def client(self, name):
        return redis.Redis("127.0.0.1", self.ports[name], password=self.password, retry=None)

    def master(self):
        """The name of the server that the Sentinels call the master."""
        with self.client("sentinel0") as sentinel:
            port = sentinel.sentinel_master("kuhcrawl")["port"]
        return next(name for name in self.SERVERS if self.ports[name] == port)

    def _run(self, name, program, lines):
        file = self.folder / name / "redis.conf"
        common = ["bind 127.0.0.1", f"port {self.ports[name]}", f"requirepass {self.password}"]
        file.write_text("\n".join([*common, *lines, ""]))
        self.run(name, program, file)

    def _replicas_online(self):
        with suppress(redis.ConnectionError), self.client("redis0") as master:
            replicas = [value for value in master.info("replication").values() if isinstance(value, dict)]
            return sum(replica["state"] == "online" for replica in replicas)

    def _know_each_other(self):
        for name in self.SENTINELS:
            with suppress(redis.ConnectionError), self.client(name) as sentinel:
                known = sentinel.sentinel_master("kuhcrawl")
                if known["num-other-sentinels"] == known["num-slaves"] == 2:
                    continue
            return False
        return True


class ScrapydNodes(Nodes):
    """Two nodes with the project deployed. Their jobs inherit the settings in this process's environment."""

    NAMES = ("scrapyd0", "scrapyd1")

    def start(self):
        self.environment.pop("PYTHONPATH", None)  # The jobs run the deployed egg.
        project = self.folder / "project"
        for name in ("kuhcrawl", "spiders", "pipelines"):
            shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, project)
        targets = (ROOT / "scrapy.cfg").read_text().partition("[deploy]")[0]
        for name in self.NAMES:
            folder, port = self.add(name)
            settings = f"bind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.5\n"
            (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{settings}")
            targets += f"[deploy:{name}]\nurl = {self.url(name)}/\nproject = kuhcrawl\n"
            self.run(name, sys.executable, "-m", "scrapyd")
        (project / "scrapy.cfg").write_text(targets)
        until(lambda: all(map(self.answers, self.NAMES)), START_SECONDS)
        deploy = [Path(sys.executable).with_name("scrapyd-deploy"), "--deploy-all-targets"]
        subprocess.run(deploy, cwd=project, env=self.environment, check=True, capture_output=True)

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[name]}"

    def answers(self, name):
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False
            return session.get(f"{self.url(name)}/daemonstatus.json", timeout=10).ok
