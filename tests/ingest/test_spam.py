import json
import random

import pytest

from kuhcrawl.errors import BadInput
from kuhcrawl.moderation import spam
from kuhcrawl.store import spam as stored_spam
from tests.extract.page.making import html, prose, read, save, stored

STORY = prose("story")
STUFFED = html(["cheap pills buy cheap pills online best pills " * 30])
BAIT = "casino bonus poker cheap viagra payday loans best slots replica watches online pharmacy"
NAMES = [first + second for first in ("ape", "bear", "cat", "deer", "elk", "fox") for second in "abcdefghijklm"]


def links(label):
    return "".join(f"<li><a href=http://{name}.example/>{label(name)}</a>" for name in NAMES)


@pytest.mark.parametrize(
    ("markup", "rule"),
    [
        (STUFFED, "keyword_stuffing"),
        (html([*prose("long", 30), " ".join(f"Schlüsseldienst {name}," for name in NAMES)]), "keyword_stuffing"),
        (html([" ".join(f"Our garden chairs are the {name} garden chairs." for name in NAMES)]), "keyword_stuffing"),
        (html(["Buy cheap watches here."] * 60), "keyword_stuffing"),
        (html([], around=links(lambda name: f"best casino {name}")), "link_farm"),
        (html([], around=links(lambda name: "great partner site")), "link_farm"),
        (html([], around=links(lambda name: f"Link {NAMES.index(name)}")), "link_farm"),
        (html([*STORY, f"<span style='display: none'>{BAIT}</span>"]), "hidden_text"),
        (html([*STORY, f"<span style='color:white;background:#FFFFFF'>{' '.join(NAMES)}</span>"]), "hidden_text"),
        (html([*STORY, f"<font color=#ffffff>{BAIT}</font>"]), "hidden_text"),
        (html([*STORY, f"<div class=x>{BAIT}</div>"], head="<style>.x { left: -9999px }</style>"), "hidden_text"),
        (html([*STORY, "<div hidden>" + "<p>lion tiger zoo tickets</p>" * 60 + "</div>"]), "hidden_text"),
        (html([*STORY, f"<div style='position:absolute;left:-5000px'>{links(str)}</div>"]), "hidden_text"),
        (html(["This domain may be for sale. Related searches: flights, hotels."], title="a.example"), "parked_domain"),
        (html(["Die Domain a.example steht zum Verkauf."], title="a.example"), "parked_domain"),
        (html(["Try the search."], title="404 Not Found"), "soft_404"),
        (html(["Die angeforderte Seite wurde leider nicht gefunden."], title="Zoo"), "soft_404"),
        (html(["Sorry, we couldn’t find that page."], title="Zoo"), "soft_404"),
        (html(STORY, title="Page not found"), "soft_404"),
        (html(STORY), None),
        (html([], around="{}<li><a href=1>Installing</a><li><a href=2>When a file is not found</a>"), None),
        (html(["This domain is for sale."], around="{}" + links(lambda name: f"All on {name}")), "parked_domain"),
        (html([], around=links(str.title)), None),
        (html([], around="".join(f"<li><a href=/c{n}>Chapter {n}</a>" for n in range(300))), None),
        (html(["Row, row, row your boat, gently down the stream."] * 20), None),
        (html([], around="<table>" + "".join(f"<tr><td>{name}<td>available<td>available" for name in NAMES)), None),
        (html([*STORY, f"<div style='display:none'>{prose('tab')[0]}</div><p style='left:-9999px'>Skip it"]), None),
        (html(["A server says 404 when a page is not found.", *STORY], title="What does error 404 mean?"), None),
        (html(["Dieser Inhalt ist ohne deine Zustimmung nicht verfügbar."], title="Ein Film über Bienen"), None),
        (html(["Our cat ran away. We can't find the little fellow anywhere."], title="Lost cat"), None),
        (html(["Wer eine eigene Domain haben will, muss sie kaufen."], title="Was ist eine Domain?"), None),
        (html([", ".join(f"{name} mal sieben ist viel" for name in NAMES[:12])]), None),
        (html([f"{name} shark, doo doo doo doo doo doo<br>" * 3 for name in NAMES[:6]]), None),
        (html([*STORY, f"<div style='left:-9999px'>{' '.join(f'<a href=/{n}>{n}</a>' for n in NAMES)}</div>"]), None),
        (html(["We met in room 404."], title="Room 404"), None),
        (html(["A number between 403 and 405."], title="Page 404"), None),
        (html(["Someone wrote that this domain is for sale.", *STORY]), None),
    ],
    ids=lambda value: value if value is None or len(value) < 20 else "page",
)
def test_rules_name_spam_and_spare_honest_pages(markup, rule):
    page = read(markup)
    assert (page.wall or page.spam) == rule


def test_spam_is_stored_with_its_reason_and_is_nobodys_original(store):
    hiding = html([*STORY, f"<div hidden>{BAIT}</div>"])
    assert save(store, {"http://a.example/": hiding, "http://b.example/": html(STORY)}) == ["spam", "live"]
    assert stored(store, "http://a.example/")["reason"] == "hidden_text"


def test_verdicts_override_the_rules_and_outlast_a_crawl(store):
    web = {"http://a.example/1": STUFFED, "http://b.example/1": html(STORY), "http://b.example/2": html(prose(2))}
    web["http://c.example/copy"] = html(STORY)
    assert save(store, web) == ["spam", "live", "live", "duplicate"]
    spam.give(store, "http://a.example/1", False)
    spam.give(store, "http://b.example/2", False)
    outcome = spam.give(store, "b.example", True, whole_site=True)
    assert (outcome.change.subject, outcome.stored, outcome.changed) == ("b.example", 2, 1)
    assert [stored(store, url)["state"] for url in web] == save(store, web) == ["live", "spam", "live", "live"]
    spam.give(store, "http://a.example/1", None)
    assert {page["reason"] for page in stored_spam.flagged(store, None, 10)} == {"editor", "keyword_stuffing"}


def pitch(seed):
    words = [
        "win",
        "money",
        "fast",
        "crypto",
        "profit",
        "secret",
        "wallet",
        "rich",
        "invest",
        "guaranteed",
        "offer",
        "click",
        "today",
        "limited",
        "trading",
    ]
    return html([" ".join(random.Random(seed).sample(words, 12)) + "."], title=f"Offer {seed}")


def teach(store, is_spam):
    web = {f"http://s{n}.example/": pitch(n) if n % 2 else html(prose(n)) for n in range(40)}
    save(store, web)
    for n, url in enumerate(web):
        spam.give(store, url, is_spam(n))


def test_a_good_classifier_is_used_and_stored_as_plain_numbers(store, cli):
    save(store, {"http://old.example/": pitch("old")})
    teach(store, lambda n: n % 2 == 1)
    report = json.loads(cli("spam", "train", "--apply", "--json").stdout)
    assert (report["precision"], report["recall"], report["used"], report["changed"]) == (1, 1, True, 1)
    assert save(store, {"http://x.example/": pitch("x"), "http://y.example/": html(prose("y"))}) == ["spam", "live"]
    assert stored(store, "http://x.example/")["reason"] == "classifier"
    assert all(isinstance(weight, float) for _, weight in store.db.classifiers.find_one()["weights"])


def test_a_poor_classifier_is_not_used(store):
    with pytest.raises(BadInput, match="10 different pages of each kind"):
        spam.train(store)
    teach(store, lambda n: n % 4 < 2)
    assert not spam.train(store)["used"]
    assert save(store, {f"http://x.example/{n}": pitch(f"x{n}") for n in range(5)}) == ["live"] * 5


def test_a_verdict_is_searchable_when_the_command_returns(store, cli):
    def total():
        return json.loads(cli("search", "orchard", "--json").stdout)["total"]

    save(store, {"http://a.example/1": html(STORY)})
    cli("spam", "mark", "a.example")
    assert total() == 0
    assert "editor" in cli("spam", "list").stdout
    cli("spam", "clear", "http://a.example/1")
    assert total() == 1
    assert "not a web address" in cli("spam", "mark", "what?", check=False).stderr
