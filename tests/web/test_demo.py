import re

import pytest
import requests

from kuhcrawl.moderation import logins
from kuhcrawl.store import users
from tests.waiting import until
from tests.web.conftest import Visitor


@pytest.mark.slow
def test_the_demo_really_crawls_its_sample_web_and_leaves_the_main_data_alone(store, spawn):
    logins.add(store, "editor", "green meadow")
    store.config.home.mkdir(exist_ok=True)
    store.config.file.write_text('admission = "approved"\nlanguages = ["fi"]\ntlds = ["dk"]\n')
    demo = spawn("kuhcrawl", "demo", "--port", "0")
    until(lambda: "site is at" in demo.log.read_text() or demo.poll() is not None, 150)
    [address] = re.findall(r"site is at (\S+)/", demo.log.read_text()) or [demo.log.read_text()]
    site = Visitor(address)

    def first(query):
        return site.get("/api/search", params={"q": query}).json()["hits"][0]

    bear = first("polar bears")
    assert (len(bear["places"]), "Arctic" in bear["topics"], bool(bear["date"])) == (3, True, True)
    assert site.get(bear["picture"]).headers["Content-Type"] == "image/webp"
    assert (first("Insekten")["source"], first("elg")["language"]) == ("Entdeckerheft", "no")
    assert all(first(query) for query in re.search(r"Try: (.*?)\.", demo.log.read_text())[1].split(","))
    rising = site.get("/api/trending").json()
    assert {"Comet Halvorsen", "swallows", "Kometen"} <= {word["text"] for word in rising["words"]}
    assert rising["links"][0]["title"] == "Find the Great Bear in the night sky"
    for item in (*rising["words"], *rising["links"]):
        asked = {"q": item["query"], "since": rising["since"], "category": "posts", "exact": 1}
        assert site.get("/api/search", params=asked).json()["total"] >= item["sites"], item
    host, port, path = re.fullmatch(r"http://(.+):(\d+)(.*)", bear["url"]).groups()
    assert bear["title"] in requests.get(f"http://127.0.0.1:{port}{path}", headers={"Host": f"{host}:{port}"}).text

    assert (store.db.pages.count_documents({}), users.names(store)) == (0, ["editor"])
    demo.terminate()
    assert demo.wait(60) == 0
