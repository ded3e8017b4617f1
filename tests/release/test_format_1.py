"""What the release b0ef47a stored opens whole, and its backup restores. `zoo.py` shows how the data was made."""

import json
import re
from contextlib import suppress

import pytest
import requests

from tests.release import zoo
from tests.release.conftest import DATABASES, NAMESPACE, PENGUINS, assert_whole, put_as_stored
from tests.waiting import free_port, until

MIGRATED = {("entries", "news.example/penguins"): PENGUINS}
RESULTS = {
    "okapi": "http://zoo.example/okapi",
    "tapir": "http://zoo.example/animal?pk_id=1",
    "penguins": PENGUINS["url"],
    "nashorn": "http://partner.example/nashorn",
}


def status(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=60).status_code


@pytest.mark.slow
def test_the_released_database_opens_with_its_results_its_login_and_its_unfinished_run(client, cli, crawl, spawn, web):
    put_as_stored(client, zoo.BACKUP)

    cli("reindex")
    assert_whole(client, zoo.BACKUP, MIGRATED)

    port = free_port()
    server, site = spawn("kuhcrawl", "serve", "--port", port), f"http://127.0.0.1:{port}"
    until(lambda: status(f"{site}/robots.txt") == 200)
    editor = requests.Session()
    for word, url in RESULTS.items():
        hits = editor.get(f"{site}/api/search", params={"q": word}).json()["hits"]
        assert [hit["url"] for hit in hits] == [url]
    csrf = re.search(r'name="csrf" value="([^"]+)"', editor.get(f"{site}/admin/login").text)[1]
    console = editor.post(f"{site}/admin/login", {"csrf": csrf, "name": "editor", "password": zoo.PASSWORD})
    assert (console.status_code, console.url) == (200, f"{site}/admin")
    server.terminate()
    server.wait(30)

    database = client[NAMESPACE]
    waiting = database.tasks.distinct("url", {"state": "queued"})
    crawl("drill", seed="http://farm.example/", env={"http_proxy": zoo.serve(web), "no_proxy": "127.0.0.1"})
    assert sorted(hit.path for hit in web.hits if "robots" not in hit.path) == sorted(waiting) != []
    assert [run["state"] for run in database.runs.find()] == ["finished"] * 3
    assert database.pages.count_documents({"site": "farm.example", "state": "live"}) == 1 + len(zoo.FARM_PAGES)


def test_the_released_backup_restores(client, cli):
    cli("restore", zoo.BACKUP)

    assert_whole(client, zoo.BACKUP, MIGRATED)
    assert client[DATABASES["private"]].users.distinct("_id") == ["editor"]
    hits = json.loads(cli("search", "okapi", "--json").stdout)["hits"]
    assert [hit["url"] for hit in hits] == [RESULTS["okapi"]]
