"""OpenSearch nodes on loopback, without a login, for tests, benchmarks and the trial cluster."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import urllib3

from benchmarks.servers.waiting import free_port, until
from kuhcrawl.services import programs

PROGRAM = programs.Program("OpenSearch", "opensearch", "3.5.0", "opensearch", "https://opensearch.org/downloads/")
# kuhcrawl needs no other modules, and a node starts sooner without them.
MODULES = ("analysis-common", "lang-painless", "transport-netty4")
START_SECONDS = 600
USER = "nobody" if os.getuid() == 0 else None  # OpenSearch refuses to run as root.


class OpenSearchNodes:
    """`with OpenSearchNodes(3) as nodes:` starts a cluster. `nodes.url` is the value of KUHCRAWL_OPENSEARCH_URL.

    The nodes live in a temporary folder of their own, which `stop` deletes. Root's folders are closed to their user.
    """

    def __init__(self, count=1, heap_mb=512, *, is_short_lived=True):
        self.count, self._heap_mb, self._is_short_lived = count, heap_mb, is_short_lived
        self.processes = {}
        ports = set()
        while len(ports) < 2 * count:
            ports.add(free_port())
        self._http_ports, self._transport_ports = sorted(ports)[:count], sorted(ports)[count:]
        self.urls = [f"http://127.0.0.1:{port}" for port in self._http_ports]
        self.url = ",".join(self.urls)
        self.folder = Path(tempfile.mkdtemp(prefix="kuhcrawl-opensearch-"))
        self._prefix = self.folder / "program"
        self._home = self._prefix / "libexec" / "opensearch"

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self, *, wait=True):
        try:
            self._install()
            for number in range(self.count):
                self._configure(number)
                self.start_node(number)
            if wait:
                self.wait()
        except BaseException:
            self.stop()
            raise
        return self

    def start_node(self, number):
        """Start a node, or start it again with its data. This does not wait for it."""
        folder = self.folder / f"node{number}"
        variables = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": self._prefix / "lib" / "jvm",
            "OPENSEARCH_PATH_CONF": folder / "config",
            "OPENSEARCH_TMPDIR": folder / "tmp",
        }
        with (folder / "output.log").open("ab") as log:
            self.processes[number] = subprocess.Popen(
                [self._home / "bin" / "opensearch"], cwd=folder, env=variables,
                user=USER, group=65534 if USER else None, extra_groups=[] if USER else None,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip

    def kill_node(self, number):
        process = self.processes.pop(number)
        process.kill()
        process.wait()

    def wait(self, status="yellow"):
        """Return once each started node has joined. With "green", each replica has also caught up."""
        until(lambda: all(self._has_joined(number, status) for number in self.processes), START_SECONDS)

    def stop(self):
        for number in list(self.processes):
            self.kill_node(number)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _has_joined(self, number, status):
        if self.processes[number].poll() is not None:
            log = (self.folder / f"node{number}" / "output.log").read_text()
            raise RuntimeError(f"OpenSearch has ended:\n{log[-3000:]}")
        wanted = f"wait_for_nodes={len(self.processes)}&wait_for_status={status}&timeout=2s"
        try:
            return urllib3.request("GET", f"{self.urls[number]}/_cluster/health?{wanted}", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _install(self):
        """The cache stays as it is. Where it is on the same disk, the copy is made of hard links."""
        installed = programs.find(PROGRAM).parent.parent
        copy = os.link if installed.stat().st_dev == self.folder.stat().st_dev else shutil.copy2
        for name in ("lib", "libexec"):
            shutil.copytree(installed / name, self._prefix / name, symlinks=True, copy_function=copy)
        (self._home / "plugins").mkdir(exist_ok=True)
        for module in (self._home / "modules").iterdir():
            if module.name not in MODULES:
                shutil.rmtree(module)
        if USER:
            shutil.chown(self.folder, USER)

    def _configure(self, number):
        folder = self.folder / f"node{number}"
        shutil.copytree(self._home / "config", folder / "config")
        for name in ("data", "logs", "tmp", "config/jvm.options.d"):
            (folder / name).mkdir(exist_ok=True)
        settings = {
            "cluster.name": self.folder.name,
            "node.name": f"node{number}",
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "network.host": "127.0.0.1",
            "http.port": self._http_ports[number],
            "transport.port": self._transport_ports[number],
            "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in self._transport_ports],
            "cluster.initial_cluster_manager_nodes": [f"node{other}" for other in range(self.count)],
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        (folder / "config" / "opensearch.yml").write_text("".join(f"{key}: {settings[key]}\n" for key in settings))
        options = folder / "config" / "jvm.options"
        lines = [line for line in options.read_text().splitlines() if "gc.log" not in line and "HeapDump" not in line]
        lines += [f"-Xms{self._heap_mb}m", f"-Xmx{self._heap_mb}m"]
        if self._is_short_lived:
            lines.append("-XX:TieredStopAtLevel=1")  # Java's optimising compiler pays off only after minutes.
        options.write_text("\n".join(lines) + "\n")
        if USER:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, USER)
