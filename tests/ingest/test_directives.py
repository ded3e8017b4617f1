from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.clock import now
from kuhcrawl.extract import directives
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.results import snippets
from tests.extract.page.making import html, prose, stored

JUNE = datetime(2030, 6, 25, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("noindex; nofollow", "noindex nofollow"),
        ("NOINDEX NOFOLLOW", "noindex nofollow"),
        ("none", "noindex nofollow"),
        ("max-image-preview: none", "max-image-preview"),
        ("otherbot: noindex, nofollow", ""),
        ("otherbot: nofollow, *: max-snippet: 5, noindex", "max-snippet noindex"),
        ("noarchive, *: otherbot: noindex", "noarchive"),
        ("unavailable_after: Tue, 25 Jun 2030 15:00:00 PST, noindex", "unavailable_after noindex"),
        ("otherbot: unavailable_after: 25 Jun 2030 15:00:00 PST, kuhcrawl: nosnippet", "nosnippet"),
    ],
)
def test_directives_for_us_are_found(line, names):
    assert directives.header_directives(line) == set(names.split())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["index, follow, max-snippet:-1, max-image-preview:large"], {}),
        (["max-snippet: 80", "max-snippet:20", "max-snippet: many"], {"max_snippet": 20}),
        (["max-snippet:80, nosnippet"], {"max_snippet": 0}),
        (["noimageindex; max-image-preview:standard"], {"noimageindex": True, "max_image_preview": "standard"}),
        (["unavailable_after: Tue, 25 Jun 2030 15:00:00 PST"], {"unavailable_after": JUNE}),
        (["unavailable_after: Tuesday, 25-Jun-30 23:00:00 GMT, *: nofollow"], {"unavailable_after": JUNE}),
        (["unavailable_after: 2030-06-25T23:00:00Z", "unavailable_after: 2031-01-01"], {"unavailable_after": JUNE}),
        (["noarchive"], {"noarchive": True}),
        (["unavailable_after: soon"], {}),
    ],
)
def test_the_strictest_restriction_holds(lines, expected):
    assert directives.restrictions(directives.parse(lines)) == expected


@given(st.lists(st.sampled_from(["max-snippet", "unavailable_after", ":", ",", " ", "9" * 30, "²", "-1", "*", "bot"])))
def test_no_line_hides_a_noindex_on_the_next(pieces):
    found = directives.parse(["".join(pieces), "noindex"])
    assert "noindex" in found
    assert directives.restrictions(found).get("max_snippet", 0) >= 0


@given(st.integers(0, 260), st.sampled_from(["orchard", "river", "okapi"]))
def test_a_snippet_is_never_longer_than_allowed(limit, word):
    text, marks = snippets.snippet("\n".join(prose(limit, 1 + limit % 2)), [word], "en", max_chars=limit)
    assert len(text) <= limit
    assert all(text[start:end].lower() == word for start, end in marks)


def test_results_show_only_what_their_pages_allow(store, run_on):
    def page(name, head="", sentence="The okapi eats leaves."):
        return html([sentence, *prose(name, 2)], title=name, head=head)

    def robots(content):
        return f'<meta name=robots content="{content}"><meta name=description content="About the okapi.">'

    run = run_on(0)
    secret = "The okapi costs <span data-nosnippet>seven gold coins</span> a day."
    run.write(
        run.visit("http://a.example/none", page("none", robots("nosnippet"))),
        run.visit("http://a.example/header", page("header"), x_robots_tag="otherbot: all, *: nosnippet"),
        run.visit("http://a.example/short", page("short", robots("max-snippet:30"))),
        run.visit("http://a.example/part", page("part", sentence=secret)),
        run.visit("http://a.example/past", page("past", robots("unavailable_after: 2001-01-01"))),
        run.visit("http://a.example/soon", page("soon"), x_robots_tag="unavailable_after: 2100-01-01"),
    )

    def found(words):
        indexer.catch_up(store)
        return {hit["title"]: hit["snippet"] for hit in search(store, Query(words))["hits"]}

    shown = found("okapi")
    assert set(shown) == {"none", "header", "short", "part", "soon"}
    assert shown["none"] == shown["header"] == ""
    assert "okapi" in shown["short"] and len(shown["short"]) <= 30
    assert shown["part"].startswith("The okapi costs a day.")
    assert "gold" not in found("gold coins")["part"]

    passed = {"restrictions.unavailable_after": now() - timedelta(seconds=1)}
    store.db.pages.update_one({"title": "soon"}, {"$set": passed})
    assert "soon" not in found("okapi")
    assert stored(store, "http://a.example/soon")["reason"] == "unavailable_after"
