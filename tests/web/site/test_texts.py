"""Whole texts at each door: the API, MCP on both transports, `read` and `export`."""

import asyncio
import json
import os
import re

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from kuhcrawl import urls
from kuhcrawl.ingest import pages, steps
from kuhcrawl.moderation import tokens
from kuhcrawl.reading.answers import split
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.visit import Task, Visit
from tests.extract.page.making import prose
from tests.extract.test_markdown import MANUAL
from tests.feeds.samples import item, poll, rss

GOATS = "http://zoo.example/goats"
DIRECTIVES = {"noarchive": "noarchive", "nosnippet": "nosnippet", "short": "max-snippet:40", "noindex": "noindex"}


@pytest.fixture
def manual(store):
    bodies = {GOATS: MANUAL.replace("Feeds them.", "Feeds them.<pre>for goat in pen:\n    feed(goat)</pre>")}
    for number, (name, content) in enumerate(DIRECTIVES.items()):
        head = f"<title>{name}</title><meta name=robots content='{content}'>"
        bodies[f"http://zoo.example/{name}"] = (
            f"{head}<p>Llama {prose(number)}<h2 id=end>End</h2><p>{prose(number + 9)}"
        )
    bodies["http://staff.example/"] = f"<title>Wages</title><p>{prose(20)}<p data-nosnippet>The code is 1234."
    visits = [Visit(Task(url, key=urls.key(url)), 200, body=body.encode()) for url, body in bodies.items()]
    for visit in visits:
        visit.page, visit.private = steps.read_with_all(visit, store.config), "staff" in visit.url
    pages.save(store, visits)
    catch_up(store)


def test_the_api_gives_texts_to_those_who_may_have_them(store, manual, open_site):
    closed, opened = open_site(), open_site(open_text=True)
    bearer = {"Authorization": f"Bearer {tokens.create(store, 'bot')}"}

    def page(url, site=opened, **options):
        return site.get("/api/page", params={"url": url}, **options)

    assert page(GOATS, closed).status_code == 401
    whole = page(GOATS, closed, headers=bearer).json()
    assert whole.keys() == {"url", "title", "markdown", "sections", "fetched_at"}
    assert "```\nfor goat in pen:\n    feed(goat)\n```" in whole["markdown"]
    assert all(page(section["url"]).json()["markdown"] in whole["markdown"] for section in whole["sections"])
    assert "#night" in page(f"{GOATS}#sheep").json()["error"]

    for is_pruned in (False, True):
        for name in ("noarchive", "nosnippet", "noindex", "unknown", "short#end"):
            assert page(f"http://zoo.example/{name}", headers=bearer).status_code == 404, (name, is_pruned)
        assert 20 < len(page("http://zoo.example/short").json()["markdown"]) <= 40
        assert page("http://staff.example/").status_code == 404
        assert "1234" not in page("http://staff.example/", headers=bearer).json()["markdown"]
        store.db.bodies.delete_many({})
    assert page(f"{GOATS}#feed").json()["markdown"] == "feed(*hay)\nFeeds them.\nfor goat in pen:\n    feed(goat)"


def test_an_entry_without_a_title_is_headed_by_its_first_words_and_can_be_read(store, open_site):
    text = "This morning a great white egret stood in the middle of our yard, and would not be disturbed by anybody."
    poll(store, "http://notes.example/rss", rss(*(item(f"http://notes.example/#a{n}", "", text * n) for n in (1, 2))))
    catch_up(store)
    site = open_site(open_text=True)
    hit = min(site.get("/api/search?q=egret").json()["hits"], key=lambda hit: hit["url"])
    assert hit["title"] == "This morning a great white egret stood in the middle of our yard, and would not…"
    assert site.get("/api/page", params={"url": hit["url"]}).json()["markdown"] == text


async def use_the_tools(client):
    async with client:
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
            ("search", "read", "sites"), True
        )
        found = await client.call_tool("search", {"query": "lamp", "site": "zoo.example", "language": "en"})
        (hit,) = found.structured_content["hits"]
        assert (hit["url"], "Take a lamp." in hit["passage"]) == (f"{GOATS}#night", True)
        refused = await client.call_tool("search", {"query": "lamp", "since": "soon"})
        assert refused.is_error and "Write it like 2024-12-31" in refused.content[0].text
        misspelt = await client.call_tool("search", {"query": "lamp", "lang": "de"})
        assert misspelt.is_error and "language" in misspelt.content[0].text
        beyond = await client.call_tool("search", {"query": "lamp", "page": 9})
        assert "page=1" in beyond.structured_content["next"]
        covered = (await client.call_tool("sites", {})).structured_content["sites"]
        return [site["site"] for site in covered], await client.call_tool("read", {"url": GOATS, "size": 300})


def test_mcp_over_http_has_the_rights_of_the_api(store, manual, open_site):
    address = f"{open_site().base}/mcp"
    sites, text = asyncio.run(use_the_tools(Client(address)))
    assert (sites, text.is_error) == (["zoo.example"], True)
    assert "kuhcrawl user token" in text.content[0].text

    with_token = httpx2.AsyncClient(headers={"Authorization": f"Bearer {tokens.create(store, 'bot')}"})
    sites, text = asyncio.run(
        use_the_tools(Client(streamable_http_client(address, http_client=with_token), mode="legacy"))
    )
    assert sites == ["zoo.example", "staff.example"]
    assert text.structured_content["markdown"].startswith("# Goats")
    assert "part=2" in text.structured_content["next"]


@given(st.lists(st.sampled_from(["word ", "\n", "\n\n", "\n```\n", "x" * 30])), st.integers(10, 60))
def test_the_parts_of_a_text_have_its_size_and_lose_nothing(pieces, size):
    parts = split("".join(pieces), size)
    assert "".join(parts) == "".join(pieces)
    assert max(map(len, parts)) <= size


def test_a_part_ends_before_a_block_of_code_that_would_not_fit():
    assert split("Some words come first.\n\n```\na\n\nb = 1234567890\n```", 40)[1] == "```\na\n\nb = 1234567890\n```"


@pytest.mark.slow
def test_mcp_on_standard_input_and_output_starts_as_init_prints_it(manual, cli):
    line = next(line for line in cli("init", "docs").stdout.split("\n") if "mcpServers" in line)
    server = json.loads(line)["mcpServers"]["kuhcrawl"]
    server["env"] |= os.environ | {"KUHCRAWL_ADMISSION": "open"}  # The tests' servers are not those of that home.
    sites, text = asyncio.run(use_the_tools(Client(StdioServerParameters(**server))))
    assert sites == ["zoo.example", "staff.example"]
    assert text.structured_content["markdown"].startswith("# Goats")


def test_read_prints_a_section(manual, cli):
    assert cli("read", f"{GOATS}#night").stdout == "### At night\n\nTake a lamp.\n"
    assert "kuhcrawl explain" in cli("read", "zoo.example/noindex", check=False).stderr


def test_export_writes_the_markdown_that_may_be_given_out(manual, cli):
    exported = cli("export", "pages", "--format", "markdown", "--site", "zoo.example")
    assert re.findall(r'(?m)^title: "(.*)"', exported.stdout) == ["Goats", "short"]
    assert "### At night" in exported.stdout
    assert exported.stderr.endswith(": 3.\n")
    found = cli("export", "--query", "llama -nosnippet", "--file-format", "html", "--fields", "title").stdout
    assert sorted(json.loads(line)["title"] for line in found.splitlines()) == ["noarchive", "short"]
