import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import requests
from prometheus_client.parser import text_string_to_metric_families

from kuhcrawl import config
from kuhcrawl.daemon.children import Child
from kuhcrawl.services import LocalServers
from tests.conftest import ROOT
from tests.loopback import html
from tests.waiting import free_port, until


def get(port, path):
    with suppress(requests.ConnectionError):
        return requests.get(f"http://127.0.0.1:{port}{path}", timeout=30)


def child(up, word):
    with suppress(psutil.Error):
        return next((child for child in alive(psutil.Process(up.pid).children()) if word in child.cmdline()), None)


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


def test_up_crawls_serves_restarts_what_dies_and_stops_cleanly(spawn, web):
    site = web.site("zoo.example", {"/": html("Zoo", links=["/okapi"]), "/okapi": html("Okapi", "A forest giraffe.")})
    port, local = free_port(), LocalServers(config.load().home)
    settings = {"KUHCRAWL_LOG_JSON": "1", "KUHCRAWL_TIMETABLE": "off"}
    up = spawn("kuhcrawl", "up", "--port", port, "--seed", site.url(), env=settings)
    try:
        until(lambda: (answer := get(port, "/api/search?q=giraffe")) and answer.json()["total"])
        until(lambda: "Finished the first round" in up.log.read_text())
        families = text_string_to_metric_families(get(port, "/metrics").text)
        samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
        assert samples["kuhcrawl_documents", "pages"] == samples["kuhcrawl_run_events", "pages", "recrawl"] == 2
        assert samples["kuhcrawl_server_up", "redis"] == 1

        victims = [child(up, "serve"), child(up, "stay=1"), psutil.Process(local.pids()["redis"])]
        for victim in victims:
            victim.kill()
        until(lambda: not alive(victims) and child(up, "stay=1") and get(port, "/healthz"))
        probe = json.loads(re.search(r"CMD (\[\"python.*)", (ROOT / "deploy/Dockerfile").read_text())[1])
        assert subprocess.run([sys.executable, "-c", probe[2].replace("8080", str(port))]).returncode == 0

        children = [child(up, "serve"), child(up, "stay=1")]
        up.send_signal(signal.SIGTERM)
        assert up.wait(40) == 0
        assert not alive(children)
        output = up.log.read_text()
        messages = [json.loads(line).get("message") for line in output.splitlines() if line.startswith("{")]
        assert "Lost the search site: it ended with signal 9." in messages
        assert "Killing" not in output
        assert "Traceback" not in output
        written = output + "".join(path.read_text() for path in local.home.glob("logs/*.log"))
        assert not [
            word
            for word in re.findall(r'password": "(\w+)', (local.folder / "services.json").read_text())
            if word in written
        ]
    finally:
        up.terminate()
        up.wait(40)
        local.stop()


def test_a_killed_up_leaves_no_orphans(store, spawn):
    port = free_port()
    up = spawn("kuhcrawl", "up", "--port", port, env={"KUHCRAWL_TIMETABLE": "off"})
    until(lambda: get(port, "/healthz") and store.db.runs.find_one())
    children = psutil.Process(up.pid).children()
    assert len(children) == 2
    up.kill()
    until(lambda: not alive(children), 30)


def test_a_taken_port_is_named_before_anything_starts(store, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("up", "--port", taken.getsockname()[1], check=False)
    assert done.returncode == 1
    assert re.fullmatch(r"Error: Cannot listen on .* --port, or check KUHCRAWL_BIND\.\n", done.stderr)


def test_a_resident_that_keeps_dying_is_restarted_ever_more_slowly(caplog):
    caplog.set_level("INFO", "kuhcrawl")
    failing = Child(config.load(), "it", ["no-such-command"], "it", resident=True)

    def times(word):
        return [record.created for record in caplog.records if record.message.startswith(word)]

    while len(times("Lost")) < 3:
        failing.tend()
        time.sleep(0.02)
    assert times("Started")[1] - times("Lost")[0] >= 0.45
    assert times("Started")[2] - times("Lost")[1] >= 0.95
