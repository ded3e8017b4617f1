import io
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import psutil
import pytest
import requests
from warcio import StatusAndHeaders, WARCWriter

from kuhcrawl import spider_names
from kuhcrawl.clock import now
from kuhcrawl.daemon import nodes, timetable
from kuhcrawl.daemon.scheduler import JobScheduler
from kuhcrawl.errors import Unreachable
from tests.conftest import ROOT
from tests.loopback import Reply, html
from tests.waiting import free_port, until

FEED = '<rss version="2.0"><channel><title>News</title><item><title>Born</title><link>{}</link></item></channel></rss>'


@pytest.fixture
def cluster(store, tmp_path):
    """Two nodes with a login, and the project deployed to both. Each job notes where its code came from."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    project, urls, processes = tmp_path / "project", [], []
    for name in ("kuhcrawl", "spiders", "pipelines"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    with (project / "kuhcrawl/__init__.py").open("a") as file:
        file.write(f"with open({str(tmp_path / 'origins')!r}, 'a') as file: print(__file__, file=file)\n")
    targets = (ROOT / "scrapy.cfg").read_text().partition("[deploy]")[0]
    try:
        for number in range(2):
            folder, port = tmp_path / f"node{number}", free_port()
            folder.mkdir()
            login = "username = kuh\npassword = s3cr3t\n"
            (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\n{login}")
            targets += f"[deploy:node{number}]\nurl = http://127.0.0.1:{port}/\nproject = kuhcrawl\n{login}"
            urls.append(f"http://kuh:s3cr3t@127.0.0.1:{port}")
            processes.append(subprocess.Popen([sys.executable, "-m", "scrapyd"], cwd=folder, env=environment))
        for url in urls:
            until(lambda url=url: ask(url, "daemonstatus"))
        with pytest.raises(Unreachable, match="scrapyd-deploy"):
            nodes.Node(urls[0]).open_jobs()
        (project / "scrapy.cfg").write_text(targets)
        deploy = [shutil.which("scrapyd-deploy", path=os.path.dirname(sys.executable)), "--deploy-all-targets"]  # noqa: PTH120
        subprocess.run(deploy, cwd=project, env=environment, check=True)
        (tmp_path / "origins").write_text("")
        yield urls
    finally:
        for process in processes:
            process.terminate()
            process.wait(40)


def ask(url, service):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/{service}.json", {"project": "kuhcrawl"}, timeout=60).json()


@pytest.mark.slow
def test_two_nodes_share_one_run_and_every_spider_runs_from_the_egg(store, web, cluster, tmp_path, caplog):
    caplog.set_level("INFO", "kuhcrawl")
    workers = set()

    def page(hit):
        """The crawl is held up, a little for each page, until both nodes have fetched."""
        connections = (each for each in psutil.net_connections() if each.raddr[:1] == (hit.address,) and each.pid)
        workers.update(each.pid for each in connections)
        links = [f"/{number}" for number in range(30)]
        return Reply(html(f"{hit.host}{hit.path}", links=links), wait=0.5 if len(workers) < 2 else 0)

    sites = [web.site(f"zoo{number}.example", {"*": page}, f"127.0.1.{number}") for number in (1, 2, 3)]
    line = f"0 3 * * * drill seed='{' '.join(site.url() for site in sites)}' threshold=25 workers=2"
    dead = f"http://kuh:s3cr3t@127.0.0.1:{free_port()}"
    scheduler = JobScheduler(
        replace(store, config=replace(store.config, timetable=(line,), scrapyd_nodes=(dead, *cluster)))
    )
    for days in range(3):
        scheduler.tick(now() + timedelta(days=days))
    assert [message.split()[0] for message in caplog.messages] == ["Passed", "Sent", "Sent", "Passed", "Skipped"]
    assert "s3cr3t" not in caplog.text
    live = [nodes.Node(url) for url in cluster]
    until(lambda: not any(node.open_jobs() for node in live), 120)
    assert [len(ask(url, "listjobs")["finished"]) for url in cluster] == [1, 1]
    assert len(workers) == 2
    assert [run["state"] for run in store.db.runs.find()] == ["finished"]
    assert [(len(site.fetched), len(set(site.fetched))) for site in sites] == [(25, 25)] * 3

    news = web.site("news.example", {"/": html("News"), "/okapi": html("Okapi"), "/map": html("Map", links=["/"])})
    news["/feed"] = FEED.format(news.url("/okapi"))
    wide = web.site("wide.example", {"/": html("Wide")})
    others = [f"sitemap seed={news.url('/map')}", f"feeds seed={news.url('/feed')}", f"discovery seed={wide.url()}"]
    with (archive := tmp_path / "old.warc.gz").open("wb") as file:
        writer, headers = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        body = io.BytesIO(b"<title>Old</title><p>From the archive.")
        writer.write_record(writer.create_warc_record("http://old.example/", "response", body, http_headers=headers))
    for words in [*others, f"warc file={archive}", "recrawl", "partners"]:
        assert nodes.send(live, timetable.parse(f"* * * * * {words}"), "kuhcrawl")
    until(lambda: not any(node.open_jobs() for node in live), 120)
    assert sorted(run["spider"] for run in store.db.runs.find({"state": "finished"})) == spider_names.in_project()
    assert store.db.entries.find_one()["title"] == "Born"
    assert store.db.pages.count_documents({"url": {"$in": [news.url(), wide.url()]}}) == 2
    assert all(".egg/kuhcrawl/" in origin for origin in (tmp_path / "origins").read_text().splitlines())
    assert len((tmp_path / "origins").read_text().splitlines()) >= 8
    logs = "".join(path.read_text() for path in tmp_path.glob("node?/logs/*/*/*.log"))
    assert logs.count("finished after") == 8
    assert "Traceback" not in logs
    assert store.servers.meili_key not in logs


def test_a_job_that_no_node_takes_is_tried_again_soon(store):
    settings = replace(
        store.config, timetable=("0 3 * * * recrawl",), scrapyd_nodes=(f"http://127.0.0.1:{free_port()}",)
    )
    scheduler, later = JobScheduler(replace(store, config=settings)), now() + timedelta(days=1)
    scheduler.tick(now())
    scheduler.tick(later)
    assert later < store.db.jobs.find_one()["due"] <= later + timedelta(minutes=1)
