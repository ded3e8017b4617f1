"""What the release b0ef47a stored opens whole, and its backup restores. `zoo.py` shows how the data was made."""

import json
import re
import zipfile
from contextlib import suppress

import bson
import pytest
import requests
from bson import json_util

from tests.release import zoo
from tests.waiting import free_port, until

NAMESPACE = "released"
DATABASES = {"public": NAMESPACE, "private": f"{NAMESPACE}_private"}
PUBLIC_FIELDS = {
    "pages": "url site state title description text language keywords places bk feeds content_hash fetched_at",
    "feeds": "url site state title category found_on encoding",
    "entries": "title summary author tags language published first_seen",
    "listings": "url source title description topics keywords value",
    "links": "url",
    "runs": "_id spider state started_at counts",
}
RESULTS = {
    "okapi": "http://zoo.example/okapi",
    "tapir": "http://zoo.example/animal?pk_id=1",
    "penguins": "http://zoo.example/#17011c0f7754c79b",  # The zoo's feed links to another site.
    "nashorn": "http://partner.example/nashorn",
}


def released_collections():
    """Each collection's path, its description in the manifest, and its documents. No code of kuhcrawl reads them."""
    with zipfile.ZipFile(zoo.BACKUP) as archive:
        manifest = json_util.loads(archive.read("manifest.json"))
        for path, description in manifest["collections"].items():
            yield path, description, bson.decode_all(archive.read(f"{path}.bson"))


@pytest.fixture
def client(store, monkeypatch):
    """A MongoDB client. The commands work in an empty namespace that no migration has touched."""
    monkeypatch.setenv("KUHCRAWL_NAMESPACE", NAMESPACE)
    yield store.db.client
    for name in DATABASES.values():
        store.db.client.drop_database(name)


def put_as_stored(client):
    for path, description, documents in released_collections():
        folder, name = path.split("/")
        database = client[DATABASES[folder]]
        database.create_collection(name, **description["options"])
        if description["indexes"]:
            database.command("createIndexes", name, indexes=description["indexes"])
        if documents:
            database[name].insert_many(documents)


def assert_whole(client):
    database = client[NAMESPACE].with_options(codec_options=bson.CodecOptions())
    released = {path: documents for path, _, documents in released_collections()}
    for name, fields in PUBLIC_FIELDS.items():
        before = [[document.get(field) for field in fields.split()] for document in released[f"public/{name}"]]
        after = [[document.get(field) for field in fields.split()] for document in database[name].find()]
        assert sorted(after, key=str) == sorted(before, key=str), name
    linked = [entry.get("link", entry["url"]) for entry in database.entries.find()]
    assert sorted(linked) == sorted(entry["url"] for entry in released["public/entries"])
    for name in ("bodies", "sites", "sources", "tasks", "deliveries", "audit"):
        assert database[name].count_documents({}) == len(released[f"public/{name}"]), name


def status(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=60).status_code


def test_the_released_database_opens_with_its_results_its_login_and_its_unfinished_run(client, cli, crawl, spawn, web):
    put_as_stored(client)

    cli("reindex")
    assert_whole(client)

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

    assert_whole(client)
    assert client[DATABASES["private"]].users.distinct("_id") == ["editor"]
    hits = json.loads(cli("search", "okapi", "--json").stdout)["hits"]
    assert [hit["url"] for hit in hits] == [RESULTS["okapi"]]
