"""Puts a release's data into MongoDB as it was stored, and compares it with what today's code has made of it."""

import zipfile

import bson
import pytest
from bson import json_util

NAMESPACE = "released"
DATABASES = {"public": NAMESPACE, "private": f"{NAMESPACE}_private"}
PUBLIC_FIELDS = {
    "pages": "url site state title description text language keywords places bk feeds content_hash fetched_at",
    "feeds": "url site state title category found_on encoding",
    "entries": "url site link title summary author tags language published first_seen",
    "listings": "url source title description topics keywords value",
    "links": "url",
    "runs": "_id spider state started_at counts",
}
# The zoo's feed links to another site. Today that item is a result of the zoo.
PENGUINS = {
    "url": "http://zoo.example/#17011c0f7754c79b",
    "site": "zoo.example",
    "link": "http://news.example/penguins",
}
COUNTED = "bodies sites sources tasks deliveries delivery_rows audit results pins verdicts word_lists barred"


@pytest.fixture
def client(store, monkeypatch):
    """A MongoDB client. The commands work in an empty namespace that no migration has touched."""
    monkeypatch.setenv("KUHCRAWL_NAMESPACE", NAMESPACE)
    yield store.db.client
    for name in DATABASES.values():
        store.db.client.drop_database(name)


def released_collections(backup):
    """Each collection's path, its description in the manifest, and its documents. No code of kuhcrawl reads them."""
    with zipfile.ZipFile(backup) as archive:
        manifest = json_util.loads(archive.read("manifest.json"))
        for path, description in manifest["collections"].items():
            yield path, description, bson.decode_all(archive.read(f"{path}.bson"))


def put_as_stored(client, backup):
    for path, description, documents in released_collections(backup):
        folder, name = path.split("/")
        database = client[DATABASES[folder]]
        database.create_collection(name, **description["options"])
        if description["indexes"]:
            database.command("createIndexes", name, indexes=description["indexes"])
        if documents:
            database[name].insert_many(documents)


def assert_whole(client, backup, migrated):
    """`migrated` has the values that a migration changes on purpose, by collection and `_id`."""
    database = client[NAMESPACE].with_options(codec_options=bson.CodecOptions())
    released = {path: documents for path, _, documents in released_collections(backup)}
    for name, fields in PUBLIC_FIELDS.items():
        wanted = [each | migrated.get((name, each["_id"]), {}) for each in released[f"public/{name}"]]
        before = [[document.get(field) for field in fields.split()] for document in wanted]
        after = [[document.get(field) for field in fields.split()] for document in database[name].find()]
        assert sorted(after, key=str) == sorted(before, key=str), name
    for name in COUNTED.split():
        assert database[name].count_documents({}) == len(released.get(f"public/{name}", [])), name
