from datetime import timedelta

import pytest

from kuhcrawl.ingest import pages
from kuhcrawl.store import bodies, revisits
from tests.extract.page.making import html, prose, stored

SITE = {f"http://zoo.example/animal-{n}": html(prose(n, 2), title=f"Animal {n}") for n in range(10)}
URLS = list(SITE)
BOT_CHECK = "<title>Just a moment...</title><meta name=robots content=noindex><p>One second."
FAULTS = {
    "404": lambda url: 404,
    "410": lambda url: 410,
    "parking": lambda url: (301, "http://parking.example/"),
    "parking with the path": lambda url: (301, f"http://parking.example/?from={url}"),
    "parking for now": lambda url: (302, "http://parking.example/"),
    "one text": lambda url: html([f"Gone fishing. {url} at 10:1{url[-1]}, id 8f3a9c{url[-1]}"], title="Closed"),
    "one text under each title": lambda url: html(["Sorry, that has failed."], title=f"Animal {url[-1]}"),
    "a crashed script": lambda url: f"<b>Fatal error</b>: Uncaught Error in /srv/{url[-1]}.php on line 1{url[-1]}",
    "nothing": lambda url: "<title>Zoo</title>",
    "bot check": lambda url: BOT_CHECK,
}


def shown(store):
    found = store.db.pages.find({"state": "live", "site": "zoo.example", "title": {"$regex": "^Animal"}})
    return {page["url"] for page in found if "Sorry, that has failed" not in page["text"]}


def content(store):
    fields = ["state", "title", "text", "changed_at", "first_seen", "content_hash", "marks"]
    return list(store.db.pages.find({}, fields).sort("_id")), sorted(bodies.read_all(store), key=lambda b: b["_id"])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_site_that_is_out_of_order_keeps_its_pages_for_a_week(store, run_on, fault):
    run_on(0).fetch(SITE, together=True)
    before = content(store)
    broken = {url: FAULTS[fault](url) for url in SITE}
    for day, together in ((1, False), (2, True), (7, True)):
        run = run_on(day).fetch(broken, together)
        assert content(store) == before
        due = run.record["started_at"] + timedelta(days=1, seconds=1)
        assert store.db.pages.distinct("next_visit") == [due]
    assert [(outage["site"], outage["pages"]) for outage in revisits.outages(store)] == [("zoo.example", 10)]

    run_on(8).fetch(broken)
    assert (shown(store), revisits.outages(store)) == (set(), [])
    run_on(9).fetch(SITE, together=True)
    assert shown(store) == set(SITE)


def test_a_mended_site_is_no_longer_listed_and_gets_a_new_week(store, run_on):
    run_on(0).fetch(SITE, together=True)
    run_on(1).fetch(dict.fromkeys(SITE, 404), together=True)
    run_on(2).fetch(dict.fromkeys(SITE, 304))
    assert (shown(store), store.db.bad_answers.count_documents({})) == (set(SITE), 0)
    for day in (9, 10):
        run_on(day).fetch(dict.fromkeys(SITE, 404), together=True)
    assert shown(store) == set(SITE)


def test_a_real_move_goes_through_at_once(store, run_on):
    run_on(0).fetch(SITE, together=True)
    run = run_on(1)
    for number, (url, markup) in enumerate(SITE.items()):
        target = f"http://new.example/index.php?id={number}"
        run.fetch({url: (301, target)}).write(run.visit(target, markup, origin=url))
    assert store.db.pages.distinct("site", {"state": "live"}) == ["new.example"]
    assert store.db.pages.count_documents({"state": "live"}) == 10


def test_redirects_that_keep_the_path_but_all_end_on_one_text_are_no_move(store, run_on):
    run_on(0).fetch(SITE, together=True)
    for day in (1, 2):
        run = run_on(day)
        for url in SITE:
            target = url.replace("zoo", "parking")
            run.fetch({url: (301, target)}).write(run.visit(target, html(prose("ads", 1), title="Ads"), origin=url))
        assert shown(store) == set(SITE)


@pytest.mark.parametrize("order", [list, reversed])
def test_a_few_pages_that_go_or_change_are_believed_wherever_they_come_in_the_run(store, run_on, order):
    run_on(0).fetch(SITE, together=True)
    answers = SITE | dict.fromkeys(URLS[:3], 410) | {URLS[5]: html(["Short news."], title="News")}
    run_on(1).fetch({url: answers[url] for url in order(URLS)})
    assert shown(store) == set(URLS[3:]) - {URLS[5]}
    assert (stored(store, URLS[5])["title"], revisits.outages(store)) == ("News", [])


@pytest.mark.parametrize("answer", [html(["Back soon."], title="Short"), (301, "http://parking.example/")])
def test_a_doubtful_answer_is_believed_only_once_other_pages_have_answered_well(store, run_on, answer):
    run_on(0).fetch(SITE, together=True)
    for day in (1, 2):
        run_on(day).fetch({URLS[0]: answer})
        assert shown(store) == set(SITE)
    run_on(3).fetch({URLS[1]: 304, URLS[2]: 304, URLS[0]: answer})
    assert shown(store) == set(URLS[1:])


def test_an_error_text_brings_no_deleted_page_back(store, run_on):
    run_on(0).fetch(SITE, together=True)
    run_on(1).fetch({URLS[-1]: 410})
    run_on(2).fetch({url: FAULTS["one text under each title"](url) for url in SITE})
    assert stored(store, URLS[-1])["state"] == "gone"


def test_the_only_page_of_a_site_is_believed_when_it_keeps_to_its_answer(store, run_on):
    run_on(0).fetch({URLS[0]: SITE[URLS[0]]})
    for day, title in ((1, "Animal 0"), (2, "Animal 0"), (3, "Short")):
        run_on(day).fetch({URLS[0]: html(["Back soon."], title="Short")})
        assert stored(store, URLS[0])["title"] == title


def test_a_wall_replaces_no_page_even_if_it_is_the_only_one(store, run_on):
    run_on(0).fetch(SITE, together=True)
    login = "<title>Log in</title><form><input name=user><input type=password></form>"
    run = run_on(1).fetch(
        dict.fromkeys(URLS[3:], 304) | {URLS[0]: BOT_CHECK, URLS[1]: (301, "http://zoo.example/login")}
    )
    run.write(run.visit("http://zoo.example/login", login, origin=URLS[1]))
    run.fetch({URLS[2]: (301, "http://zoo.example/login")})
    assert shown(store) == set(SITE)
    assert stored(store, "http://zoo.example/login")["state"] == "wall"
    assert (run.counts["counts.walls/bot_check"], run.counts["counts.walls/login_page"]) == (1, 1)


@pytest.mark.parametrize("ban", ["robots", html(["Closed."], head="<meta name=robots content=noindex>")])
def test_a_ban_is_obeyed_at_once_and_looked_at_again_less_and_less_often(store, run_on, ban):
    run_on(0).fetch(SITE, together=True)
    for day, wait in ((1, 1), (2, 2), (4, 4)):
        run = run_on(day).fetch(dict.fromkeys(SITE, ban), together=True)
        assert shown(store) == set()
        assert store.db.pages.distinct("next_visit") == [run.record["started_at"] + timedelta(days=wait, seconds=1)]
    run_on(8).fetch(SITE, together=True)
    assert shown(store) == set(SITE)


def test_a_long_text_under_the_usual_title_is_noticed_too(store, run_on):
    run_on(0).fetch({url: html(prose(url), title="Animal park of the town") for url in URLS}, together=True)
    before = content(store)
    run_on(1).fetch(dict.fromkeys(URLS, html(prose("apology"), title="Animal park of the town")))
    assert content(store) == before


def test_a_page_comes_back_if_another_worker_sees_the_outage_while_it_is_being_removed(store, run_on, monkeypatch):
    run_on(0).fetch(SITE, together=True)
    run = run_on(1)

    def remove_late(*arguments, remove=pages.remove):
        monkeypatch.setattr(pages, "remove", remove)
        run.fetch(dict.fromkeys(URLS[1:], 410), together=True)
        remove(*arguments)

    monkeypatch.setattr(pages, "remove", remove_late)
    run.fetch({URLS[0]: 410})
    assert shown(store) == set(SITE)
