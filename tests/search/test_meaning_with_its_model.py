"""Search by meaning as its users meet it, with the real model."""

import json
from dataclasses import replace

import pytest

from kuhcrawl import config
from tests.waiting import until
from tests.web.conftest import chromium, examine, serving, tab  # noqa: F401

PAGES = {
    "digestion": "Food passes through the gut. Muscles squeeze gas and liquid along the intestines, making noises.",
    "volcanoes": "Molten rock rises from deep inside the earth, and erupts as lava and ash.",
    "earthquakes": "The plates of the earth's crust grind against each other, and the ground shakes.",
    "football": "Two teams of eleven players try to score goals.",
}
FILLER = "<p>The museum opens at nine, and the tickets are sold at the gate beside the old station.</p>" * 11


def html(title, body):
    return f'<html lang="en"><title>{title}</title><main><h1>{title}</h1>{body}</main></html>'


@pytest.mark.slow
@pytest.mark.only_meilisearch
@pytest.mark.timeout(900)
def test_a_crawled_page_is_found_in_other_words_also_after_a_restore(web, cli, store, tmp_path, tab):  # noqa: F811
    site = web.site("kids.example", {f"/{name}": html(name.title(), f"<p>{text}</p>") for name, text in PAGES.items()})
    penguins = "<p>These birds cannot fly. They live in Antarctica, dive for fish and huddle against the cold.</p>" * 4
    site["/visit"] = html("Your visit", f'{FILLER}<h2 id="penguins">Penguins</h2>{penguins}')
    site["/"] = html("Index", " ".join(f'<a href="/{name}">{name[0]}</a>' for name in (*PAGES, "visit")))
    cli("init", "docs")
    cli("site", "add", site.url())

    def first(*arguments):
        hit = json.loads(cli("search", *arguments, "--json").stdout)["hits"][0]
        return hit["title"], hit["by_meaning"], hit["section"] and hit["section"]["title"]

    assert store.db.vectors.count_documents({}) == 6
    assert first("Why does my tummy growl after a meal?") == ("Digestion", True, None)
    assert first("Welche Vögel können nicht fliegen?") == ("Your visit", True, "Penguins")

    stored = list(store.db.vectors.find())
    cli("backup", str(tmp_path / "backup.zip"))
    restored = cli("restore", str(tmp_path / "backup.zip"), "--replace")
    assert list(store.db.vectors.find()) == stored
    assert "only by their words" not in restored.stderr

    with serving(replace(store, config=config.load())) as visitor:
        until(lambda: not visitor.get("/api/search", params={"q": "Why is it so?"}).json()["by_words_alone"], 120)
        for nonsense in ("xqzvbn", "blorf zingle wumpus", "Was ist ein Flurbelwomp?", "how do I pay my taxes"):
            assert visitor.get("/api/search", params={"q": nonsense}).json()["total"] == 0, nonsense
        tab.goto(f"{visitor.base}/search?q=Warum+spucken+Berge+Feuer%3F&ui=de")
        assert "Volcanoes" in tab.locator(".hit").first.text_content()
        examine(tab, "by-meaning")
        tab.get_by_role("link", name="Ähnliche Seiten").first.click()
        examine(tab, "more-like-this")
        assert "Earthquakes" in tab.locator(".hit").first.text_content()
