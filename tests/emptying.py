"""Empties the servers between two tests. Hundreds of tests pay for this, so it touches only what the last one used."""

import time

import redis
from pymongo import MongoClient

from kuhcrawl.search.engines.meilisearch.http import MeiliConnection

DATABASES = ("kuhcrawl", "kuhcrawl_private")


class Emptier:
    def __init__(self, servers):
        self._mongo = MongoClient(servers.mongo_uri)
        self._redis = redis.Redis.from_url(servers.redis_url)
        self._meili = MeiliConnection(servers.meili_url, servers.meili_key)

    def empty(self):
        for name in DATABASES:
            database = self._mongo[name]
            for collection in _filled(database):
                database[collection].delete_many({"_id": {"$ne": "schema"}})
        self._redis.flushall()
        self._redis.set("kuhcrawl:born", 0)  # Else each crawl would first wait for the requests of a lost Redis.
        self._empty_meilisearch()

    def close(self):
        self._mongo.close()
        self._redis.close()

    def _empty_meilisearch(self):
        self._settle()
        for index in self._meili.get("indexes?limit=100")["results"]:
            self._meili.delete(f"indexes/{index['uid']}")
        self._settle()

    def _settle(self):
        while self._meili.get("tasks?statuses=enqueued,processing&limit=1")["results"]:
            time.sleep(0.005)


def _filled(database):
    """The collections that hold a document, in one question."""
    firsts = [
        {"$unionWith": {"coll": name, "pipeline": [{"$limit": 1}, {"$replaceWith": {"name": name}}]}}
        for name in database.list_collection_names()
    ]
    return [found["name"] for found in database.aggregate([{"$documents": []}, *firsts])]
